"""The reference of an Ensembl release, through its REST service."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any
from urllib.parse import quote

from cgassets.config.references import HUMAN
from cgassets.core.progress import Progress, share_of, silent
from cgassets.inputs.names import ensembl_id
from cgassets.inputs.references.rest import Client
from cgassets.inputs.references.transcripts import (
    HUMAN_CHROMOSOMES,
    Coding,
    Locus,
    Span,
    Transcript,
    unversioned,
)

# An expanded gene can take a megabyte, so lookups stay far below the server's limit of 1,000.
LOOKUPS_AT_ONCE = 20
SEQUENCES_AT_ONCE = 50
EXPANDED = "?expand=1&mane=1"  # `mane` is ignored in a request's body

Json = dict[str, Any]


class Ensembl:
    """A `Reference` for the genes of one species, which asks a REST server."""

    def __init__(self, client: Client, progress: Progress = silent, species: str = HUMAN) -> None:
        self._client, self._progress, self._species = client, progress, species
        # By versioned transcript id: that id without its version, and its translation's id.
        self._stable_ids: dict[str, str] = {}
        self._translations: dict[str, str] = {}

    def entrez_dump_url(self, release: int) -> str:
        """Return the address of a release's table of the species' Entrez and Ensembl ids."""
        assembly = "GRCh38" if self._species == HUMAN else self._assembly()[0]
        return (
            f"https://ftp.ebi.ac.uk/pub/ensembl/release-{release}/tsv/{self._species}/"
            f"{self._species.capitalize()}.{assembly}.{release}.entrez.tsv.gz"
        )

    def primary_chromosomes(self) -> Collection[str]:
        """Return 1 to 22, X and Y for humans, and all of the assembly for another species."""
        return HUMAN_CHROMOSOMES if self._species == HUMAN else self._assembly()[1].keys()

    def id_kinds(self) -> Collection[str]:
        """Return "ensembl". The server looks up no Entrez id."""
        return ["ensembl"]

    def _assembly(self) -> tuple[str, dict[str, int]]:
        """Return the assembly's name, without a patch, and its chromosomes' lengths."""
        name, lengths = self._client.ask(f"/info/assembly/{self._species}", None, _parse_assembly)
        return name, lengths

    def by_id(self, ids: Collection[str]) -> dict[str, list[Locus]]:
        """Return each id's locus in a list, which is empty if the server knows no such gene."""
        loci = {}
        for batch in _batches(list(ids), LOOKUPS_AT_ONCE, share_of(self._progress, 0, 0.6)):
            found = self._client.ask(f"/lookup/id{EXPANDED}", {"ids": batch}, self._parse_genes)
            for name in batch:
                # The server answers null to any failure, so only a request of its own can tell.
                alone = f"/lookup/id/{quote(name, safe='')}{EXPANDED}"
                loci[name] = found.get(name) or self._client.ask(alone, None, self._parse_gene)
        self._client.confirm()
        return loci

    def by_own_id(self, ids: Collection[str]) -> dict[str, list[Locus]]:
        """Return the loci of those ids that the server knows, such as FlyBase's.

        Every human gene has an ENSG id, so no other id can find one.
        """
        loci = self.by_id([name for name in ids if re.fullmatch(r"\w[\w.-]*", name, re.ASCII)])
        return {
            name: found
            for name, found in loci.items()
            if found and (found[0].other_species or self._species != HUMAN)
        }

    def by_symbol(self, symbols: Collection[str]) -> dict[str, list[Locus]]:
        """Return, by the upper-cased name, the loci that have it as their symbol, or else their id.

        Symbols are asked singly, since the batch route hides that genes share one. The single route
        also matches aliases, which are dropped here.
        """
        ids, upper_cased = {}, sorted(set(map(str.upper, symbols)))
        for (symbol,) in _batches(upper_cased, 1, share_of(self._progress, 0, 0.6)):
            path = f"/xrefs/symbol/{self._species}/{quote(symbol, safe='')}?object_type=gene"
            ids[symbol] = self._client.ask(path, None, self._parse_hits)
        loci = self.by_id(sorted(set().union(*ids.values())))
        found = {
            symbol: [
                at for name in sorted(names) for at in loci[name] if at.symbol.upper() == symbol
            ]
            for symbol, names in ids.items()
        }
        if self._species != HUMAN:
            by_id = self.by_own_id([name for name in symbols if not found[name.upper()]])
            found |= {name.upper(): same for name, same in by_id.items()}
        return found

    def _parse_hits(self, hits: list[Json]) -> set[str]:
        """Return the gene ids in the reply to a symbol. A human gene's LRG record is no gene."""
        return {hit["id"] for hit in hits if ensembl_id(hit["id"]) or self._species != HUMAN}

    def coding(self, transcripts: Sequence[Transcript]) -> list[Coding]:
        """Return each transcript's CDS and protein, checked against what its lookup said."""
        wanted = {self._stable_ids[transcript.id]: transcript for transcript in transcripts}

        def is_cds(query: str, record: Json) -> bool:
            transcript = wanted[query]
            excess = len(record["seq"]) - 3 * transcript.translation_length  # a stop, a cut codon
            return _versioned_id(record) == transcript.id and -2 <= excess <= 5

        def is_protein(query: str, record: Json) -> bool:
            expected = self._translations[wanted[query].id], wanted[query].translation_length
            return (_versioned_id(record), len(record["seq"])) == expected

        cds = self._fetch_sequences(
            "id?type=cds", "ids", list(wanted), is_cds, share_of(self._progress, 0.6, 0.2)
        )
        proteins = self._fetch_sequences(
            "id?type=protein", "ids", list(wanted), is_protein, share_of(self._progress, 0.8, 0.2)
        )
        return [Coding(cds[name], proteins[name]) for name in wanted]

    def regions(self, spans: Sequence[Span]) -> list[str | None]:
        """Return each span's bases on its strand, or None if it runs off its chromosome."""
        assembly, lengths = self._assembly()
        names = {
            span: f"{span.chrom}:{span.start + 1}..{span.stop}:{span.strand}1".replace("+", "")
            for span in spans
            if span.start >= 0 and span.stop <= lengths[span.chrom]
        }
        wanted = {name: span for span, name in names.items()}

        def is_region(query: str, record: Json) -> bool:
            right_place = record["id"].endswith(f":{assembly}:{query.replace('..', ':')}")
            return bool(
                right_place and len(record["seq"]) == wanted[query].stop - wanted[query].start
            )

        route = f"region/{self._species}?coord_system_version={assembly}"
        found = self._fetch_sequences(route, "regions", list(wanted), is_region, self._progress)
        return [found[names[span]] if span in names else None for span in spans]

    def _fetch_sequences(
        self,
        route: str,
        key: str,
        queries: list[str],
        fits: Callable[[str, Json], bool],
        progress: Progress,
    ) -> dict[str, str]:
        """Return each query's sequence, from replies that `fits` accepts.

        The server silently drops what fails. A query that is dropped again when asked alone fails
        the run.
        """

        def parse(needed: str | None, reply: list[Json] | None) -> dict[str, str]:
            for record in reply or []:
                if not fits(record["query"], record):
                    raise ValueError(f"{record['query']} has the wrong id, version or length")
            found = {record["query"]: record["seq"].upper() for record in reply or []}
            if needed and needed not in found:
                raise ValueError(f"no sequence for {needed}")
            return found

        sequences: dict[str, str] = {}
        for batch in _batches(queries, SEQUENCES_AT_ONCE, progress):
            sequences |= self._client.ask(f"/sequence/{route}", {key: batch}, partial(parse, None))
            for query in (query for query in batch if query not in sequences):
                sequences |= self._client.ask(
                    f"/sequence/{route}", {key: [query]}, partial(parse, query)
                )
        self._client.confirm()
        return sequences

    def _parse_genes(self, reply: Json) -> dict[str, list[Locus]]:
        """Return the loci in the reply to a batch of lookups, by the id asked for."""
        return {name: self._parse_gene(gene) for name, gene in reply.items()}

    def _parse_gene(self, gene: Json | None) -> list[Locus]:
        """Return the locus in the reply to one lookup, in a list that is empty if it is no gene."""
        if gene is None or gene["object_type"] != "Gene":
            return []
        # A lookup answers for any species, but regions are cut from the genome of one.
        if gene["species"] != self._species:
            return [Locus(gene["id"], "", _parse_span(gene), gene["biotype"], [], gene["species"])]
        locus = Locus(
            _versioned_id(gene), gene.get("display_name", ""), _parse_span(gene), gene["biotype"]
        )
        for found in gene["Transcript"]:
            # Transcripts bound for nonsense-mediated decay have a translation too.
            if found["biotype"] == "protein_coding" and (protein := found.get("Translation")):
                mane = any(match["type"] == "MANE_Select" for match in found.get("MANE", []))
                name, canonical = _versioned_id(found), bool(found["is_canonical"])
                locus.transcripts.append(
                    Transcript(name, _parse_span(found), mane, canonical, protein["length"])
                )
                self._stable_ids[name] = found["id"]
                self._translations[name] = _versioned_id(protein)
        return [locus]


def _batches(items: list[str], size: int, progress: Progress) -> Iterator[list[str]]:
    """Yield the items `size` at a time, and report the share that is done."""
    for start in range(0, len(items), size):
        progress(start / len(items))
        yield items[start : start + size]


def _versioned_id(feature: Json) -> str:
    """Return a feature's id with any version, as in ENST00000646891.2.

    Ids that Ensembl takes from elsewhere may have none, and may hold points, as Y74C9A.3.1 does.
    """
    name = unversioned(feature["id"]) if feature["id"].startswith("ENS") else feature["id"]
    return f"{name}.{feature['version']}" if feature.get("version") else str(name)


def _parse_span(feature: Json) -> Span:
    """Return a feature's place, 0-based and half-open."""
    strand = "+" if feature["strand"] == 1 else "-"
    return Span(feature["seq_region_name"], feature["start"] - 1, feature["end"], strand)


def _parse_assembly(reply: Json) -> tuple[str, dict[str, int]]:
    """Return the assembly's name and its chromosomes' lengths."""
    lengths = {region["name"]: region["length"] for region in reply["top_level_region"]}
    return reply["default_coord_system_version"], lengths
