import dataclasses
import gzip
import json
import re
import shutil
from itertools import pairwise

import pandas as pd
import pytest

from cgassets.config.references import EnsemblReference
from cgassets.core.errors import InputError
from cgassets.inputs.references import rest
from cgassets.inputs.references.ensembl import Ensembl
from cgassets.inputs.references.transcripts import preference
from cgassets.study.built_in.demo import write_genome
from cgassets_tests.inputs.references.loopback import Service, reply, serving
from cgassets_tests.inputs.references.test_genome import chr18_study

PACE = rest.SECONDS_BETWEEN_REQUESTS


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(rest, "SECONDS_BETWEEN_REQUESTS", 0)
    monkeypatch.setattr(rest, "FIRST_BACKOFF_SECONDS", 0)


def point_at(project, service, pairs, **settings):
    rows = [
        f"{ensembl}\t{entrez}\tEntrezGene\n{ensembl}\t1\tEntrezGene_trans_name\n"
        for entrez, ensembl in pairs
    ]
    service.files["/entrez.tsv.gz"] = gzip.compress(
        ("gene_stable_id\txref\tdb_name\n" + "".join(rows)).encode()
    )
    project.configure(
        reference={
            "kind": "ensembl",
            "server": service.url,
            "ids": f"{service.url}/entrez.tsv.gz",
            **settings,
        }
    )


@pytest.fixture
def service(project):
    write_genome(project.folder, project.genes)
    project.write(
        "labels.tsv",
        "gene_id,label\n" + "".join(f"{g.entrez_id},{g.label}\n" for g in project.genes),
    )
    with serving(
        Service(project.folder / "annotation.gtf", project.folder / "genome.fa")
    ) as running:
        point_at(project, running, [(g.entrez_id, g.ensembl_id) for g in project.genes])
        yield running


def assert_all_genes_arrive(project):
    project.compute(until="cds")
    assert dict(project.values("SELECT symbol, sequence FROM cds")) == {
        g.symbol: g.cds for g in project.genes
    }


def once(route, send):
    waiting = [send]
    return lambda path, body: waiting.pop() if waiting and path == route else None


def cached(project):
    return list((project.home.downloads / "ensembl").rglob("*.json"))


@pytest.mark.slow
def test_chr18_gives_the_same_tables_through_rest(project, shared):
    expected, chr18 = chr18_study(project, shared), shared / "real/chr18"
    queries = [
        f"SELECT * FROM {table} ORDER BY ALL"
        for table in ("cds", "proteins", "regions", "windows", "exclusions")
    ]
    queries.append("SELECT * EXCLUDE (protein, translation_length) FROM transcripts ORDER BY ALL")
    from_genome = [project.sql(query) for query in queries]
    with serving(Service(chr18 / "chr18.gff3.gz", chr18 / "chr18.fa.gz")) as service:
        point_at(project, service, zip(expected["gene_id"], expected["ensg"], strict=True))
        assert {"transcripts", "regions"} <= project.compute(until="windows")
    for query, table in zip(queries, from_genome, strict=True):
        pd.testing.assert_frame_equal(project.sql(query), table)


@pytest.mark.parametrize("route", ["/lookup/id", "/sequence/id"])
@pytest.mark.parametrize(
    "send",
    [
        reply(429, "Too many requests", [("retry-after", "0.0")]),
        reply(502, "<html>Bad Gateway</html>"),
        reply(200, "<html>Maintenance</html>"),
        reply(400, '{"error": "something bad has happened"}'),
        reply(200, '{"ENSG', missing_bytes=500),
        reply(200, "{}", delay=2),
    ],
    ids=["429", "502", "html", "400", "half-sent", "hang"],
)
def test_it_survives_a_bad_reply(project, service, route, send):
    project.configure(reference=project.settings["reference"] | {"timeout": 0.5})
    service.fault = once(route, send)
    assert_all_genes_arrive(project)
    first, second, *_ = (body for _, path, body in service.requests if path == route)
    assert first == second


def test_it_keeps_the_pace_and_waits_as_told(project, service, monkeypatch):
    monkeypatch.setattr(rest, "SECONDS_BETWEEN_REQUESTS", PACE)
    slept = []
    monkeypatch.setattr(rest.time, "sleep", slept.append)
    monkeypatch.setattr(rest.time, "monotonic", lambda: 1 + sum(slept))
    service.fault = once("/lookup/id", reply(429, "Slow down", [("Retry-After", "40.0")]))
    assert_all_genes_arrive(project)
    gaps = [later[0] - earlier[0] for earlier, later in pairwise(service.requests[1:])]
    assert max(gaps) == pytest.approx(40)
    assert min(gaps) > 1 / 15


def test_a_null_lookup_or_a_dropped_id_is_asked_again_alone(project, service):
    service.dropped_from_batches = {project.genes[0].ensembl_id, "ENSSYNT00000000002"}
    assert_all_genes_arrive(project)
    asked = [(path, body) for _, path, body in service.requests]
    assert (f"/lookup/id/{project.genes[0].ensembl_id}", None) in asked
    assert ("/sequence/id", {"ids": ["ENSSYNT00000000002"]}) in asked


@pytest.mark.parametrize(
    ("send", "message"),
    [
        (reply(503, ""), "HTTP 503.*No gene was excluded"),
        (reply(404, '{"error": "No results found"}'), "no sequence for"),
        (reply(200, '[{"query": "ENSSYNT00000000001", "id": "ENSSYNT00000000001", "version": 2, "seq": "ATG"}]'),
         "wrong id, version or length"),
        (reply(403, "Blocked"), "blocked this address"),
    ],
)  # fmt: skip
def test_an_outage_fails_the_run_and_the_next_one_resumes(project, service, send, message):
    service.fault = lambda path, body: send if path == "/sequence/id" else None
    with pytest.raises(InputError, match=message):
        project.compute(until="cds")
    assert project.sql("SELECT * FROM exclusions").empty
    service.fault, service.requests = lambda path, body: None, []
    assert_all_genes_arrive(project)
    assert not any(path.startswith("/lookup") for _, path, _ in service.requests)


@pytest.mark.parametrize("switch_at", ["/info/data", "/lookup/id"])
def test_a_wrong_release_before_or_after_caches_nothing(project, service, switch_at):
    service.fault = lambda path, body: (
        setattr(service, "release", 115) if path == switch_at else None
    )
    with pytest.raises(
        InputError, match=r"serves release 115 on GRCh38\.p14, but the study asks for 114"
    ):
        project.compute(until="cds")
    assert cached(project) == []


def test_a_rerun_needs_no_network_unless_a_reply_was_altered(project, service):
    assert_all_genes_arrive(project)
    shutil.rmtree(project.home.root / "receipts")
    service.requests.clear()
    assert_all_genes_arrive(project)
    assert service.requests == []
    shutil.rmtree(project.home.root / "receipts")
    for path in cached(project):
        path.write_text(path.read_text().replace('"ATG', '"CCC'))
    assert_all_genes_arrive(project)


@pytest.mark.parametrize("order", [1, -1])
def test_a_gene_on_x_and_y_is_ambiguous_and_an_unknown_one_unmapped(project, service, order):
    gene, other = project.genes[1], project.genes[0]
    on_x = service.loci[gene.ensembl_id]
    twin = "ENSSYNG00000000000" if order == 1 else "ENSSYNG99999999999"
    service.loci[twin] = dataclasses.replace(
        on_x, id=f"{twin}.1", span=on_x.span._replace(chrom="Y")
    )
    pairs = [(g.entrez_id, g.ensembl_id) for g in project.genes[1:]] + [
        (gene.entrez_id, twin),
        (other.entrez_id, "ENSG01"),
    ]
    point_at(project, service, pairs[::order])
    project.compute(until="cds")
    reasons = dict(project.values("SELECT gene_id, split_part(reason, ':', 1) FROM exclusions"))
    assert reasons == {
        f"ncbigene:{gene.entrez_id}": "ambiguous",
        f"ncbigene:{other.entrez_id}": "unmapped",
    }


def test_symbols_must_match_exactly(project, service):
    project.write_labels({gene.symbol: gene.label for gene in project.genes})
    assert_all_genes_arrive(project)


@pytest.mark.parametrize(
    ("symbol", "transcript", "residues"),
    [("BRAF", "ENST00000646891.2", 766), ("SDHD", "ENST00000375549.8", 159)],
)
def test_recorded_lookups(shared, service, tmp_path, symbol, transcript, residues):
    gene = json.loads((shared / f"samples/ensembl/lookup_expand_{symbol}_gene.json").read_text())
    service.fault = once("/lookup/id", reply(200, json.dumps({gene["id"]: gene})))
    client = rest.Client(EnsemblReference(kind="ensembl", server=service.url), tmp_path)
    (locus,) = Ensembl(client).by_id([gene["id"]])[gene["id"]]
    best = min(locus.transcripts, key=preference)
    assert (locus.symbol, best.id, best.translation_length) == (symbol, transcript, residues)
    assert len(locus.transcripts) < sum("Translation" in found for found in gene["Transcript"])


@pytest.mark.slow
@pytest.mark.usefixtures("small_trees")
def test_the_cancermine_study_runs_from_its_url(project, service, shared):
    """Its own file, but for the addresses, with made-up loci under some of its genes' ids."""
    source = shared / "real/cancermine_collated.tsv"
    service.files["/cancermine.tsv"] = source.read_bytes()
    cited = pd.read_csv(source, sep="\t").drop_duplicates("gene_entrez_id")["gene_entrez_id"]
    point_at(
        project, service, zip(cited, (gene.ensembl_id for gene in project.genes), strict=False)
    )
    assert project.cli("status", "cancermine")[1] is None
    path = project.home.studies / "cancermine.toml"
    text = path.read_text().replace(
        "https://zenodo.org/records/7689627/files/cancermine_collated.tsv",
        f"{service.url}/cancermine.tsv",
    )
    addresses = f'server = "{service.url}"\nids = "{service.url}/entrez.tsv.gz"\n'
    path.write_text(text + addresses + "[splits]\nouter_folds = 2\ninner_folds = 2\n")
    printed, error = project.cli("run", "cancermine", "--jobs", "1")
    assert error is None
    assert "kmer6" in printed


def test_a_gene_of_another_species_gets_no_human_dna(project, service):
    first, second, third, fourth, *_ = project.genes
    for name, species in [("ENSMUSG01", "mus_musculus"), ("FBgn01", "drosophila_melanogaster")]:
        service.loci[name] = dataclasses.replace(
            service.loci[first.ensembl_id], id=f"{name}.1", other_species=species
        )
    project.write(
        "labels.tsv",
        f"gene_id,symbol,label\nENSMUSG01,{first.symbol},OG\nFBgn01,{second.symbol},TSG\n"
        f"{third.ensembl_id},,OG\nmine,{fourth.symbol},TSG\n",
    )
    project.configure(regions={"inputs": ["promoter"]}).compute(until="regions")
    assert project.values("SELECT symbol FROM regions ORDER BY 1") == [
        [third.symbol],
        [fourth.symbol],
    ]
    assert project.values("SELECT split_part(reason, ',', 1) FROM exclusions ORDER BY 1") == [
        ["another species: ENSMUSG01 is a gene of mus_musculus"],
        ["another species: FBgn01 is a gene of drosophila_melanogaster"],
    ]


@pytest.fixture
def fly(project):
    """Its ids have no version, and its chromosomes are not the human ones."""
    write_genome(project.folder, project.genes)
    files = [project.folder / name for name in ("annotation.gtf", "genome.fa")]
    for file in files:
        text = re.sub(r'\b\w+_version "1"; ?', "", file.read_text()).replace(
            "ENSSYNG0000000", "FBgn"
        )
        text = re.sub(r"ENSSYNT0*(\d+)", r"CG\1.2.1", text)
        file.write_text(re.sub(r"(?m)^(>?)2\b", r"\g<1>2L", text))
    with serving(Service(*files)) as service:
        service.species, service.assembly = "drosophila_melanogaster", "BDGP6.54"
        project.configure(
            reference={
                "kind": "ensembl",
                "server": service.url,
                "species": "Drosophila melanogaster",
                "assembly": "BDGP6.54",
            }
        )
        yield service


def test_another_species_is_found_by_symbol_own_id_and_entrez_id(project, fly):
    fly.files["/ids.tsv"] = "gene_stable_id\txref\tdb_name\nFBgn0004\t55\tEntrezGene\n"
    project.write("labels.tsv", "gene_id,symbol,label\n,Syn1,OG\nFBgn0002,,TSG\nFBgn0003,SYN9,OG\n55,,TSG\n")  # fmt: skip
    project.configure(
        reference=project.settings["reference"] | {"ids": f"{fly.url}/ids.tsv"},
        regions={"inputs": ["promoter"]},
    ).compute(until="regions")
    assert project.values("SELECT transcript_id, sequence FROM cds ORDER BY 1") == [
        [f"CG{gene.number}.2.1", gene.cds] for gene in project.genes[:4]
    ]
    chromosomes = [chrom for (chrom,) in project.values("SELECT chrom FROM regions")]
    assert (len(chromosomes), "2L" in chromosomes) == (4, True)


def test_a_species_has_its_own_entrez_dump_and_must_be_known(project, fly, tmp_path):
    def dump_of(species):
        settings = project.settings["reference"] | {"species": species}
        client = rest.Client(EnsemblReference(**settings), tmp_path)
        return Ensembl(client, species=species).entrez_dump_url(114)

    assert dump_of(fly.species) == (
        "https://ftp.ebi.ac.uk/pub/ensembl/release-114/tsv/drosophila_melanogaster/Drosophila_melanogaster.BDGP6.54.114.entrez.tsv.gz"
    )
    with pytest.raises(InputError, match='no species "drosophila"'):
        dump_of("drosophila")
    with pytest.raises(ValueError, match="needs the assembly of mus_musculus"):
        EnsemblReference(kind="ensembl", species="mus_musculus")


@pytest.mark.parametrize(("release", "host"), [(114, "may2025."), (115, "e115."), (116, "")])
def test_each_release_has_its_host(tmp_path, release, host):
    client = rest.Client(EnsemblReference(kind="ensembl", release=release), tmp_path)
    assert client._server == f"https://{host}rest.ensembl.org"


def test_a_retired_release_is_refused_at_once(project, service):
    service.files["/help/archives"] = "<html>This archive has been retired</html>"
    service.fault = lambda path, body: reply(302, "", [("Location", "/help/archives")])
    with pytest.raises(InputError, match="as Ensembl does for a release that it has retired"):
        project.compute(until="cds")
    assert [path for _, path, _ in service.requests].count("/help/archives") == 1
