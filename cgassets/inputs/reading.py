"""Say what was read, so that a user sees a wrong column or a lost class before any work is done."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from cgassets.inputs.headings import quoted
from cgassets.inputs.labels.audit import record_of_each_gene
from cgassets.inputs.nouns import noun_for

MOST_NAMED = 6  # classes, or causes of being set aside
MOST_EXAMPLES = 3
# The audit's causes that a newcomer could not read, in other words.
CAUSES = {
    r"^opposing roles.*": "two or more different labels",
    r"^blank label$": "no label",
    r"^cited \d+ times.*": "too few citations, or too many for both roles",
    r"^\d+ ambiguous bases": "ambiguous bases",
    r"^length \d+ is": "a length that is",
}


@dataclass
class WhatWasRead:
    """The tables from the label files to the retained sequences, of the study's main input."""

    records: pd.DataFrame
    sources: pd.DataFrame
    cohort: pd.DataFrame
    exclusions: pd.DataFrame
    sequences: pd.DataFrame  # gene_id and sequence
    input: str
    variants: bool

    def sentences(self) -> list[str]:
        """Return a sentence on the sequences, one on the labels, and then any others."""
        others = self._names_and_split, self._remarks, self._set_aside, self._conflicts
        return [self._sequences(), self._labels(), *(text for part in others for text in part())]

    @cached_property
    def _genes(self) -> pd.DataFrame:
        """Return the retained genes' rows of `cohort`, with their sequences."""
        return self.cohort.merge(self.sequences[["gene_id", "sequence"]])

    @cached_property
    def _is_carried(self) -> bool:
        return bool(self.records["sequence"].notna().any())

    @cached_property
    def _is_number(self) -> bool:
        return bool(self.records["value"].notna().any())

    @cached_property
    def _nouns(self) -> str:
        length = self._genes["sequence"].str.len().median()
        return noun_for(self.input, length, carried=self._is_carried, variants=self.variants) + "s"

    def _headings(self, column: str) -> str:
        """Return the headings that the files have for one purpose, which may be none."""
        return quoted(list(self.sources[column].dropna().unique()))

    def _sequences(self) -> str:
        sequences = self._genes["sequence"]
        shortest, longest = sequences.str.len().agg(["min", "max"])
        lengths = f"{shortest:,}" + (f" to {longest:,}" if longest > shortest else "")
        distinct = sequences.nunique()
        different = "all different" if distinct == len(sequences) else f"{distinct:,} different"
        origin = f"in {', '.join(self.sources['file'][:4])}" + ", ..." * (len(self.sources) > 4)
        if headings := self._headings("sequence_column"):
            origin = f"from the column {headings}"
        if len(self.records) != len(sequences):
            origin += f", out of {len(self.records):,} rows"
        return (
            f"Read {len(sequences):,} {self._nouns} ({different}, {lengths} "
            f"{'residues' if self.input == 'protein' else 'bases'}) {origin}."
        )

    def _labels(self) -> str:
        labels, what = self._genes["label"], self._headings("label_column")
        if self._is_number:
            low, high = labels.astype(float).agg(["min", "max"])
            return f"Predicting {what or 'a number'}: values from {low:.4g} to {high:.4g}."
        return f"Predicting {what or 'the class'}: {_by_class(labels)}."

    def _names_and_split(self) -> Iterator[str]:
        """Yield what names the rows, and what the published split is."""
        if self._is_carried:
            ids = self._headings("id_column")
            if (self.sources["format"] == "fasta").all():
                ids = "their headers"
            yield f"Rows are named by {ids or 'their sequences'}."
        if len(sizes := self._genes["split"].value_counts()):
            origin = self._headings("split_column") or "the files"
            parts = f"{len(sizes)} folds"
            if "test" in sizes:
                parts = f"{sizes.get('train', 0):,} for training and {sizes['test']:,} for testing"
            yield f"The published split, from {origin}, has {parts}."

    def _remarks(self) -> Iterator[str]:
        """Yield what was done to the sequences as they were read."""
        for remark, files in self.sources.groupby("remark", sort=False)["file"]:
            yield f"In {' and '.join(files)}, {remark}."
        if self.variants and self.sources["wild_type"].isna().all():
            yield "No wild type was given, so it is taken to be the variants' consensus."

    def _set_aside(self) -> Iterator[str]:
        """Yield how many genes each cause lost, and of which classes."""
        lost = self.exclusions[self.exclusions["stage"].isin(["labels", "reference", "quality"])]
        if lost.empty:
            return
        reasons = lost["reason"].mask(
            lost["stage"] == "labels", lost["reason"].str.partition(": ")[2]
        )
        causes = reasons.str.replace(r" \(.*", "", regex=True).replace(CAUSES, regex=True)
        roles = lost["gene_id"].map(record_of_each_gene(self.records, self.sources)["role"])
        has_class = roles.isin(self._genes["label"]) & ~reasons.str.startswith("opposing")
        sizes = causes.value_counts()
        for cause, size in sizes[:MOST_NAMED].items():
            classes = roles[(causes == cause) & has_class]
            which = "" if self._is_number or len(classes) < size else f" ({_by_class(classes)})"
            if which and classes.nunique() == 1 < size:
                which = f', all of the class "{classes.iloc[0]}"'
            yield f"Set aside {size:,} of {len(self.cohort):,}{which}: {cause}."
        if len(sizes) > MOST_NAMED:
            yield f"Set aside {sizes[MOST_NAMED:].sum():,} more; the table exclusions says why."

    def _conflicts(self) -> Iterator[str]:
        """Yield the identical sequences that have different labels."""
        copies = self._genes[self._genes["sequence"].duplicated(keep=False)]
        groups = [rows for _, rows in copies.groupby("sequence") if rows["label"].nunique() > 1]
        if groups:
            examples = "; ".join(
                " and ".join(
                    f"{row.gene_id} ({f'{float(row.label):g}' if self._is_number else row.label})"
                    for row in rows.drop_duplicates("label").head(2).itertuples()
                )
                for rows in groups[:MOST_EXAMPLES]
            )
            count = f"{len(groups):,} sequences occur" if groups[1:] else "One sequence occurs"
            yield f"{count} with different labels, such as {examples}. Each row is kept."


def _by_class(labels: pd.Series) -> str:
    """Return how many labels name each class, or only the sizes of many classes."""
    sizes = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    if len(sizes) > MOST_NAMED:
        return f"{len(sizes)} classes of {sizes.min():,} to {sizes.max():,}"
    names = (name if name[:1].isalpha() else f'of class "{name}"' for name in map(str, sizes.index))
    return ", ".join(f"{size:,} {name}" for size, name in zip(sizes, names, strict=True))
