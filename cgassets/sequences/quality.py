"""The paper's quality rules and flags: the `cds` and `proteins` tables."""

from collections.abc import Iterator

import pandas as pd

from cgassets.config.fields import LONGEST_DNA, LONGEST_PROTEIN
from cgassets.core.errors import InputError
from cgassets.core.files import text_sha256
from cgassets.sequences.attrition import Kept, exclusions
from cgassets.sequences.genetic_codes import (
    STANDARD,
    codes_of,
    count_residues,
    internal_stops,
    stop_codons,
    translate,
    with_whole_stop,
)

IUPAC_DNA = frozenset("ACGTRYSWKMBDHVN")
AMINO_ACIDS = frozenset("ABCDEFGHIJKLMNOPQRSTUVWXYZ*")
START_CODONS = ("ATG", "CTG", "GTG", "TTG", "ATT", "ATC", "ATA")  # of any common genetic code
MOST_STRAY_STOPS = 2  # read through, or nonsense variants, in a CDS that has both its ends
CODONS_BEYOND_CHANCE = 150  # under 1% of random frames this long lack TAA and TAG


def dna_fault(sequence: str, max_ambiguous_fraction: float) -> str | None:
    """Return why the sequence is not usable DNA, or None."""
    if not sequence:
        return "empty sequence"
    ambiguous = len(sequence) - sum(map(sequence.count, "ACGT"))
    if ambiguous and (odd := set(sequence) - IUPAC_DNA):
        return f"not IUPAC DNA ({', '.join(sorted(odd))})"
    if ambiguous > max_ambiguous_fraction * len(sequence):
        return f"{ambiguous} ambiguous bases"
    return None


def why_unusable(sequence: str, input: str) -> str | None:
    """Return why the default rules exclude a sequence that comes with no annotation, or None."""
    if input == "protein":
        return _protein_fault(sequence)
    if input == "cds":
        return dna_fault(sequence, 0) or _frame_fault(sequence, 0, STANDARD)
    return dna_fault(sequence, 0)


def has_open_frame(bases: str, code: int = STANDARD) -> bool:
    """Return whether the bases, read from the first, can be a whole or a partial CDS.

    Untranslated DNA has stops of every kind. A CDS has none, a stray one, or only those that its
    genetic code reads as an amino acid, which need not be `code`.
    """
    if not (stops := internal_stops(bases, code)):
        return True
    kinds = {bases[start : start + 3] for start in stops}
    has_start, has_stop = bases.startswith(START_CODONS), bases.endswith(stop_codons(code))
    if has_start and has_stop and len(stops) <= MOST_STRAY_STOPS:
        return True
    if kinds == {"TGA"}:  # selenocysteine, or tryptophan in mitochondria and mycoplasmas
        # A fragment has neither end. In an mRNA, the first stop would come just before the 3' UTR.
        is_fragment = len(bases) >= 3 * CODONS_BEYOND_CHANCE and stops[0] < len(bases) / 2
        return has_start or has_stop or is_fragment
    return "TGA" not in kinds and has_start and bases.endswith("TGA")  # glutamine in ciliates


def retain_cds(transcripts: pd.DataFrame, max_ambiguous_fraction: float) -> Kept:
    """Return `cds` and `exclusions`, from the selected rows of `transcripts`.

    No other isoform stands in for a transcript that fails.
    """
    chosen = transcripts[transcripts["selected"]]
    _refuse_overlong(chosen, chosen["cds"].str.len() // 3)
    codes = codes_of(chosen).tolist()
    chosen = chosen.assign(cds=list(map(with_whole_stop, chosen["cds"], codes, strict=True)))
    proteins = chosen["protein"].fillna("").str.removesuffix("*")
    residues = chosen["translation_length"].fillna(proteins.str.len()).astype(int)
    faults = {}
    for gene, cds, protein, annotated, code in zip(
        chosen["gene_id"], chosen["cds"], proteins, residues, codes, strict=True
    ):
        fault = dna_fault(cds, max_ambiguous_fraction) or _frame_fault(cds, annotated, code)
        if fault := fault or (protein and _protein_fault(protein)):
            faults[gene] = fault
    kept = chosen[~chosen["gene_id"].isin(list(faults))]
    return Kept(_sequence_table(kept, kept["cds"]), exclusions(chosen, "quality", faults))


def retain_proteins(transcripts: pd.DataFrame) -> Kept:
    """Return `proteins` and `exclusions`, from the `transcripts` of a study that has no CDS."""
    transcripts = transcripts[transcripts["selected"]]
    proteins = transcripts["protein"].str.removesuffix("*")
    _refuse_overlong(transcripts, proteins.str.len())
    judged = zip(transcripts["gene_id"], map(_protein_fault, proteins), strict=True)
    faults = {gene: fault for gene, fault in judged if fault}
    kept = transcripts[~transcripts["gene_id"].isin(list(faults))]
    table = _sequence_table(kept, proteins[kept.index].str.replace("*", "X"))
    return Kept(table, exclusions(transcripts, "quality", faults))


def retain_dna(transcripts: pd.DataFrame, max_ambiguous_fraction: float) -> Kept:
    """Return `dna` and `exclusions`, from the `transcripts` of a study of non-coding sequences."""
    chosen = transcripts[transcripts["selected"]]
    if (lengths := chosen["dna"].str.len()).max() > LONGEST_DNA:
        raise InputError(
            f"{chosen.loc[lengths.idxmax(), 'transcript_id']} has {lengths.max():,} bases; the "
            f"limit is {LONGEST_DNA:,}. Cut it to the stretch that the label is about."
        )
    faults = chosen.set_index("gene_id")["dna"].map(lambda d: dna_fault(d, max_ambiguous_fraction))
    kept = chosen[faults.isna().to_numpy()]
    lost = exclusions(chosen, "quality", faults.dropna().to_dict())
    return Kept(_sequence_table(kept, kept["dna"]), lost)


def proteins_of(cds: pd.DataFrame, transcripts: pd.DataFrame) -> pd.DataFrame:
    """Return `proteins` for the genes of `cds`, with an internal stop as X.

    A protein is the reference's own, from `transcripts`, or else its CDS's translation.
    """
    own = transcripts[transcripts["selected"]].set_index("gene_id")["protein"].fillna("")
    codes = codes_of(transcripts).to_dict()
    proteins = [
        (own[gene] or translate(sequence, codes[gene])).removesuffix("*").replace("*", "X")
        for gene, sequence in zip(cds["gene_id"], cds["sequence"], strict=True)
    ]
    return _sequence_table(cds, pd.Series(proteins, index=cds.index))


def flag_cds(cds: pd.DataFrame, transcripts: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `flags` for the table `cds`, by the genetic codes in `transcripts`."""
    codes = codes_of(transcripts).to_dict()
    rows = [
        (gene, *flag)
        for gene, sequence in zip(cds["gene_id"], cds["sequence"], strict=True)
        for flag in _flags_of(sequence, codes[gene])
    ]
    for _, twins in cds[cds["sha256"].duplicated(keep=False)].groupby("sha256")["gene_id"]:
        first, second, *_ = twins
        rows += [(g, "identical_cds", f"same as {second if g == first else first}") for g in twins]
    return pd.DataFrame(sorted(rows), columns=["gene_id", "flag", "detail"])


def _flags_of(cds: str, code: int) -> Iterator[tuple[str, str]]:
    """Yield the flag and detail of each thing that is unusual about one CDS."""
    if not cds.startswith("ATG"):
        yield "non_atg_start", f"starts with {cds[:3]}"
    if not cds.endswith(stop_codons(code)):
        yield "no_terminal_stop", f"ends with {cds[-3:]}"
    if stops := internal_stops(cds, code):
        yield "internal_stop", f"{len(stops)}, the first at codon {stops[0] // 3 + 1}"


def _frame_fault(cds: str, annotated_residues: int, code: int) -> str | None:
    """Return why the CDS cannot be translated, or None. 0 residues means that none are given."""
    if len(cds) % 3:
        return f"length {len(cds)} is not divisible by three"
    residues = count_residues(cds, code)
    if not residues:
        return "only a stop codon"
    if annotated_residues and annotated_residues not in (residues, len(cds) // 3):
        return f"codes for {residues} residues, but the translation has {annotated_residues}"
    if not annotated_residues and not has_open_frame(cds, code):
        return "no open frame from its first base, as in an mRNA with its UTRs"
    return None


def _protein_fault(protein: str) -> str | None:
    """Return why the sequence is not a usable protein, or None."""
    if odd := set(protein) - AMINO_ACIDS:
        return f"the protein holds characters that are no amino acid ({', '.join(sorted(odd))})"
    if not protein:
        return "empty sequence"
    return None if protein.strip("X*") else "the protein has no known residue"


def _refuse_overlong(genes: pd.DataFrame, residues: pd.Series) -> None:
    """Refuse a sequence beyond the limit. `genes` has transcript_id, a row per length."""
    if residues.max() > LONGEST_PROTEIN:
        raise InputError(
            f"{genes.loc[residues.idxmax(), 'transcript_id']} has {residues.max():,} codons or "
            f"residues; the limit is {LONGEST_PROTEIN:,}. Is it a genomic sequence?"
        )


def _sequence_table(genes: pd.DataFrame, sequences: pd.Series) -> pd.DataFrame:
    """Return `cds` or `proteins`. `genes` has gene_id, symbol and transcript_id."""
    table = genes[["gene_id", "symbol", "transcript_id"]].assign(
        length=sequences.str.len(), sequence=sequences, sha256=sequences.map(text_sha256)
    )
    return table.reset_index(drop=True)
