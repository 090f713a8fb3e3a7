"""Read the files that people bring, and stop where one leaves a doubt.

`sheets.py` turns any table into `Row`s, and `fasta.py` a FASTA file into `Entry`s. `labels/` makes
the cohort of them, and `references/` finds its sequences. Every other file says something about
those genes, so it is a `KeyedTable` (`keyed.py`): features, predictions, groups or folds.
"""
