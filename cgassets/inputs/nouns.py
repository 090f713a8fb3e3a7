"""What a study's rows are called in sentences."""

LONGEST_PEPTIDE = 50  # residues, of the median row


def noun_for(input: str, median_length: float, *, carried: bool, variants: bool) -> str:
    """Return the word for one row. `carried` says that the labels came with their sequences.

    >>> noun_for("protein", 18, carried=True, variants=False)
    'peptide'
    """
    if variants:
        return "variant"
    if not carried:
        return "gene"
    if input == "protein":
        return "peptide" if median_length <= LONGEST_PEPTIDE else "protein"
    return "sequence"
