"""Adding genes aligns only the new pairs, and gives what aligning from scratch gives."""

import numpy as np
import pandas as pd
import pytest

from cgassets.config.protocol import Homology
from cgassets.relatives import forecast
from cgassets.relatives.finders.diamond import Diamond
from cgassets.relatives.finders.opal import Opal
from cgassets_tests.relatives.proteins import (
    DIAMOND,
    align_all,
    mutated,
    random_protein,
    table_of,
)

pairwise_aligners = pytest.mark.parametrize("aligner", ["opal", DIAMOND])
CORE = random_protein(0, 150)
FINGERS = "".join(
    f"YKC{random_protein(i, 2)}CGKAF{random_protein(50 + i, 5)}L{random_protein(99 + i, 2)}HQRIHTGEKP" for i in range(12)
)  # fmt: skip
# Ever shorter shared stretches give hits on both sides of any threshold.
PROTEINS = table_of(
    **{f"part{n:02}": random_protein(n, 40) + CORE[:n] + random_protein(99 + n, 50) for n in range(8, 30)},
    **{f"whole{n}": mutated(CORE, n)[: 150 - n] for n in range(2, 6)},
    **{f"fingers{n}": mutated(FINGERS[28 * (n % 3) :], n) for n in range(2, 7)},
    **{f"peptide{n}": mutated(CORE[50:62], n) for n in range(5, 9)},
    **{f"stranger{n}": random_protein(200 + n, 1500) for n in range(9)},
)  # fmt: skip


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


@pairwise_aligners
@pytest.mark.slow
def test_any_history_gives_the_table_from_scratch(aligner, tmp_path):
    rule, cache = Homology(aligner=aligner), tmp_path
    related = PROTEINS[~PROTEINS["gene_id"].str.startswith("stranger")]
    edited = PROTEINS.assign(sequence=PROTEINS["sequence"].replace(mutated(CORE, 5)[:145], FINGERS))
    found = []
    for proteins in (related[::2], related, PROTEINS, edited, edited[:-3], related):
        found.append(align_all(proteins, rule, cache=cache))
        assert_same(found[-1], align_all(proteins, rule))
    small, large = (set(hits[["query", "target"]].itertuples(index=False)) for hits in found[1:3])
    assert small - large  # hits that the larger database made insignificant


@pairwise_aligners
def test_only_pairs_with_a_new_gene_are_aligned(aligner, tmp_path, monkeypatch):
    rule, cache, asked = Homology(aligner=aligner), tmp_path, []
    finder = {"opal": Opal, "diamond": Diamond}[aligner]
    real = finder.find
    monkeypatch.setattr(finder, "find", lambda s, *a: asked.append(a[:2]) or real(s, *a))
    renamed = PROTEINS[:-1].assign(gene_id="another study's " + PROTEINS["gene_id"][:-1])
    for proteins in (PROTEINS.query("gene_id != 'whole3'"), PROTEINS, renamed):
        hits = align_all(proteins, rule, cache=cache)
    (new,) = PROTEINS.loc[PROTEINS["gene_id"] == "whole3", "sequence"]
    (queries, _), (_, targets) = asked[1:]  # and other names for fewer genes aligned nothing
    assert list(queries) == list(targets) == [new]
    assert_same(hits, align_all(renamed, rule))


def test_a_cache_that_is_damaged_is_not_used(tmp_path):
    expected = align_all(PROTEINS, Homology())
    assert_same(align_all(PROTEINS, Homology(), cache=tmp_path), expected)
    (file,) = (tmp_path / "opal").iterdir()
    for damaged in (
        file.read_bytes()[:500],
        file.read_bytes()[:99] + b"oops" + file.read_bytes()[103:],
    ):
        file.write_bytes(damaged)
        assert_same(align_all(PROTEINS, Homology(), cache=tmp_path), expected)


def test_studies_share_the_cache_of_the_same_search_alone(project, monkeypatch, capsys):
    monkeypatch.setattr(forecast, "WORTH_A_NOTICE", 0)
    aligned = []
    for name, homology in (("first", {}), ("second", {}), ("loose", {"min_coverage": 0.1})):
        project.path = project.folder / f"{name}.toml"
        project.configure(name=name, homology=homology).compute(until="alignments")
        aligned.append("Aligning" in capsys.readouterr().err)
    assert aligned == [True, False, True]


def test_a_study_that_gains_a_gene_aligns_that_gene(project, monkeypatch, capsys):
    monkeypatch.setattr(forecast, "WORTH_A_NOTICE", 0)
    project.write("p.fa", "".join(f">{g}\n{p}\n" for g, p in PROTEINS[["gene_id", "sequence"]].to_numpy()))  # fmt: skip
    project.configure(reference={"kind": "fasta", "protein": "p.fa"})
    for genes, new in ((PROTEINS[1:], len(PROTEINS) - 1), (PROTEINS, 1)):
        project.write_labels({gene: ["OG", "TSG"][i % 2] for i, gene in genes["gene_id"].items()})
        project.compute(until="alignments")
        assert f"Aligning {new} sequences with opal" in capsys.readouterr().err
    assert len(project.sql("FROM alignments")) == len(align_all(PROTEINS, Homology()))


def test_a_long_alignment_says_how_long_and_what_is_faster(monkeypatch):
    monkeypatch.setattr(forecast, "cores", lambda: 2)

    def notice(aligner="opal", alphabet="protein", genes=18_690, new=18_690):
        said, proteome = [], np.array(["A" * 580] * genes, dtype=object)
        forecast.forecast(proteome, np.arange(genes) < new, Homology(aligner=aligner), alphabet, said.append)  # fmt: skip
        return "".join(said)

    assert notice() == (
        "Aligning 18,690 sequences with opal will take roughly 54 minutes on this machine's 2 "
        'core(s). With aligner = "diamond" under [homology] it would take roughly 2 minutes, and '
        "miss some distant relatives."
    )
    assert notice("diamond").endswith("core(s).")
    assert notice(alphabet="dna").endswith("as edges under [homology].")
    assert notice(genes=809) == notice(new=9) == ""
