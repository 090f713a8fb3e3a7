"""The search for relatives, on sequences that belong to no study."""

import pandas as pd

from cgassets.relatives.search import find_relatives, finders_for


def table_of(**sequences):
    rows = [(gene, sequence, len(sequence), sequence) for gene, sequence in sequences.items()]
    return pd.DataFrame(rows, columns=["gene_id", "sequence", "length", "sha256"])


def align_all(sequences, rule, *, alphabet="protein", cache=None, train=()):
    finders = finders_for(rule, alphabet, cache=cache)
    return find_relatives(sequences, sequences, rule, alphabet, finders=finders, train=train)


def search(queries, targets, rule, *, alphabet="protein"):
    return find_relatives(queries.copy(), targets, rule, alphabet)
