"""Find each gene's sequences: in the labels, in FASTA files, in a genome or at Ensembl.

`Genome` and `Ensembl` are each a `Reference`, from which `transcripts.py` selects one `Transcript`
for each `Locus`. Every source gives the table `transcripts`.
"""
