"""Score genes outside the cohort with a final model.

`queries` turns names, or a file of sequences, into `QueryGenes`. `query_genes` gives each its
checked sequences and its closest training gene, and `scoring` has the final model score them.
"""
