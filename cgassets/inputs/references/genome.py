"""The reference of an annotation and a genome FASTA."""

import re
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from cgassets.core.errors import InputError
from cgassets.core.files import opened_text
from cgassets.inputs.names import ensembl_id
from cgassets.inputs.references.annotation import Annotation, read_annotation
from cgassets.inputs.references.splicing import cut_coding, read_on_strand
from cgassets.inputs.references.transcripts import (
    HUMAN_CHROMOSOMES,
    Coding,
    Locus,
    Span,
    Transcript,
    chromosome,
    unversioned,
)
from cgassets.sequences.genetic_codes import STANDARD
from cgassets.sequences.quality import has_open_frame

BLOCK_BYTES = 2**20
LONGEST_CHROMOSOME = 2**31
GENES_TO_JUDGE = 5  # one selenoprotein alone would look like another assembly


class Genome:
    """A `Reference` that cuts sequences from a genome FASTA.

    It reads the genome once per call, holding one chromosome at a time, and writes no index.
    """

    def __init__(self, annotation: Path, genome: Path, genetic_code: int | None = None) -> None:
        self._annotation_path, self._genome_path = annotation, genome
        self._genetic_code = genetic_code or STANDARD  # where the annotation names none

    @cached_property
    def _annotation(self) -> Annotation:
        return read_annotation(self._annotation_path)

    def primary_chromosomes(self) -> Collection[str]:
        """Return 1 to 22, X and Y for a human annotation, and all its chromosomes for another."""
        if self._annotation.is_human:
            return HUMAN_CHROMOSOMES
        return {locus.span.chrom for locus in self._annotation.loci}

    def id_kinds(self) -> Collection[str]:
        """Return "ensembl" if the genes have Ensembl's ids, or else "entrez" if they have those."""
        loci = self._annotation.loci
        if any(ensembl_id(locus.id) for locus in loci):
            return ["ensembl"]
        return ["entrez"] if any(locus.entrez_id for locus in loci) else []

    def by_id(self, ids: Collection[str]) -> dict[str, list[Locus]]:
        """Return all loci by their unversioned id, and by their Entrez id."""
        return self._index_loci(lambda at: {unversioned(at.id), f"ncbigene:{at.entrez_id}"})

    def by_own_id(self, ids: Collection[str]) -> dict[str, list[Locus]]:
        """Return the loci of those ids that are shaped like the annotation's.

        One that is not in the annotation gets an empty list, so that its symbol cannot stand in.
        """
        loci = self._index_loci(lambda locus: set(map(str.upper, locus.ids())))
        shapes = set(map(_id_shape, loci))
        known = {name: loci.get(name.upper(), []) for name in ids if _id_shape(name) in shapes}
        return {
            name: [locus for locus in found if name in locus.ids()] or found
            for name, found in known.items()
        }

    def by_symbol(self, symbols: Collection[str]) -> dict[str, list[Locus]]:
        """Return all loci by their upper-cased symbol, and by their id too."""
        return self._index_loci(lambda locus: set(map(str.upper, [locus.symbol, *locus.ids()])))

    def _index_loci(self, names_of: Callable[[Locus], set[str]]) -> dict[str, list[Locus]]:
        """Return the loci under each of the names that `names_of` gives them."""
        loci = defaultdict(list)
        for locus in self._annotation.loci:
            for name in names_of(locus):
                loci[name].append(locus)
        return loci

    def coding(self, transcripts: Sequence[Transcript]) -> list[Coding]:
        """Return each transcript's spliced CDS, or refuse a genome that does not fit."""
        found: dict[int, Coding] = {}
        for chrom, bases, members in self._chromosomes_of(
            [transcript.span for transcript in transcripts]
        ):
            if (declared := self._annotation.lengths.get(chrom, len(bases))) != len(bases):
                raise self._mismatch_error(
                    f"chromosome {chrom} has {len(bases):,} bases, not {declared:,}"
                )
            circular = chrom in self._annotation.circular
            for index in members:
                span, name = transcripts[index].span, transcripts[index].id
                if span.stop > (2 * len(bases) if circular else len(bases)):
                    raise self._mismatch_error(f"{name} lies beyond the end of chromosome {chrom}")
                cds = self._annotation.cds[chrom, name]
                found[index] = cut_coding(cds, span.strand, bases, self._genetic_code)
            self._require_open_frames([found[index] for index in members], f" on {chrom}")
        self._require_open_frames(list(found.values()), "")
        return [found[index] for index in range(len(transcripts))]

    def regions(self, spans: Sequence[Span]) -> list[str | None]:
        """Return each span's bases on its strand, or None if it runs off its chromosome."""
        found: list[str | None] = [None] * len(spans)
        for _, bases, members in self._chromosomes_of(spans):
            for index in members:
                _, start, stop, strand = spans[index]
                if start >= 0 and stop <= len(bases):
                    found[index] = read_on_strand(bases[start:stop], strand)
        return found

    def _chromosomes_of(self, spans: Sequence[Span]) -> Iterator[tuple[str, bytearray, list[int]]]:
        """Yield each chromosome that has spans: its name, its bases and their places in `spans`."""
        waiting = defaultdict(list)
        for index, span in enumerate(spans):
            waiting[span.chrom].append(index)
        for chrom, bases in read_chromosomes(self._genome_path, set(waiting)):
            yield chrom, bases, waiting.pop(chrom)
        if waiting:
            raise self._mismatch_error(
                f"the genome has no chromosome {min(waiting)} (`chromosomes` under [reference] "
                "limits the study to those that it has)"
            )

    def _require_open_frames(self, sequences: list[Coding], where: str) -> None:
        """Refuse the files if most of these coding sequences have no open frame.

        Another assembly's coordinates give random bases, and those are full of stops.
        """
        broken = sum(
            not (has_open_frame(cds, code or self._genetic_code) and cds.strip("N"))
            for cds, _, _, code in sequences
        )
        if len(sequences) >= GENES_TO_JUDGE and 2 * broken > len(sequences):
            raise self._mismatch_error(
                f"{broken} of {len(sequences)} coding sequences{where} have no open frame"
            )

    def _mismatch_error(self, cause: str) -> InputError:
        """Return the error for an annotation and a genome that do not belong together."""
        return InputError(
            f"{self._annotation_path} does not fit {self._genome_path}: {cause}. Use an annotation "
            "and a genome of the same assembly."
        )


def _id_shape(name: str) -> str:
    """Return what ids of one kind share: FBGN0000000 for FBgn0000008."""
    return re.sub(r"\d", "0", name.upper())


def read_chromosomes(path: Path, wanted: set[str]) -> Iterator[tuple[str, bytearray]]:
    """Yield the name and bases of each wanted chromosome, in the file's order.

    The file is streamed in blocks of whole lines; going line by line is several times slower.
    """
    name, bases, waiting = "", bytearray(), set(wanted)
    with opened_text(path) as file:
        while waiting and (block := file.read(BLOCK_BYTES) + file.readline(LONGEST_CHROMOSOME)):
            parts = (
                (b"\n" + block.removeprefix(BOM_UTF8)).split(b"\n>") if b">" in block else [block]
            )
            for position, part in enumerate(parts):
                lines = part
                if position:
                    if name in waiting:
                        waiting.remove(name)
                        yield name, bases
                    header, _, lines = part.partition(b"\n")
                    name = chromosome("".join(header.decode("latin-1").split()[:1]))
                    bases = bytearray()
                if name in waiting:
                    bases += lines.replace(b"\n", b"").replace(b"\r", b"").replace(b" ", b"")
    if not name and wanted:
        raise InputError(
            f'{path}: not FASTA, where a line that starts with ">" names a chromosome. Name '
            "the genome's FASTA file as `genome` under [reference]."
        )
    if name in waiting:
        yield name, bases
