"""A component that is too large for a fold is cut, and no fit trains on a relative of what it scores."""

import io
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from cgassets import tables
from cgassets.commands.verifying import read_evidence
from cgassets.config.folds import Arm
from cgassets.config.protocol import Splits
from cgassets.core.errors import CheckFailed, InputError
from cgassets.folds import cutting
from cgassets.folds.drawing import draw_splits
from cgassets.models import nested
from cgassets.pipeline.verification import verify
from cgassets.relatives.graph import undirected
from cgassets.targets.two_classes import TwoClasses
from cgassets_tests.relatives.proteins import mutated, random_protein

TESTED = "SELECT gene_id, fold FROM splits WHERE role = 'test' ORDER BY ALL"


def pieces(families, pairs, most):
    found = cutting.cut_components(pd.Series(families), undirected(map(tuple, pairs)), most)
    return sorted(found.groupby("component")["gene_id"].agg("".join))


def test_a_component_is_cut_at_its_weakest_and_only_if_it_is_too_large():
    alone = {gene: gene for gene in "abcdefghi"}
    pairs = [*combinations("aceg", 2), *combinations("bdfh", 2), "gh"]
    assert pieces(alone, pairs, 8) == ["abcdefgh", "i"]
    assert pieces(alone, pairs, 7) == ["aceg", "bdfh", "i"]


def test_no_cut_parts_a_family_nor_a_large_one_from_what_it_hits(monkeypatch):
    families, pairs = dict(zip("abcde", "xxxyz", strict=True)), ["ab", "bc", "cd", "de"]
    assert pieces(families, pairs, 2) == ["abc", "de"]
    monkeypatch.setattr(cutting, "LARGE", 3)
    assert pieces(families, pairs, 2) == ["abcd", "e"]


def test_a_large_piece_with_equal_classes_overfills_no_fold():
    genes = pd.DataFrame({"gene_id": [f"g{n:03}" for n in range(400)], "label": ["OG", "TSG"] * 200})  # fmt: skip
    genes["component"] = genes["gene_id"].mask(genes.index < 40, "large")
    splits = draw_splits(genes, Arm("domain"), Splits(), TwoClasses())
    assert set(splits.query("role == 'test'").groupby(["fold", "label"]).size()) == {40}


@pytest.fixture
def chain(project):
    """Sixty genes that each share a domain with the next, some with a homolog, and thirty others."""
    domains = [random_protein(n, 45) for n in range(61)]
    proteins = {f"C{n:02}": domains[n] + domains[n + 1] for n in range(60)}
    proteins |= {f"H{n:02}": mutated(proteins[f"C{n:02}"], 9) for n in range(0, 60, 10)}
    proteins |= {f"S{n:02}": random_protein(100 + n, 110) for n in range(30)}
    labels = np.random.default_rng(0).choice(["OG", "TSG"], len(proteins))
    project.write_labels(dict(zip(proteins, labels, strict=True)))
    project.write("p.fa", "".join(f">{gene}\n{protein}\n" for gene, protein in proteins.items()))
    return project.configure(
        reference={"kind": "fasta", "protein": "p.fa"},
        splits={"outer_folds": 3, "inner_folds": 2, "settings": ["domain"]},
    )


def related(project):
    return set(map(tuple, project.values("SELECT query, target FROM alignments WHERE query <> target")))  # fmt: skip


@pytest.mark.slow
def test_no_fit_of_any_kind_trains_on_a_relative_of_what_it_scores(chain, monkeypatch):
    requests, timed_fit = [], nested._timed_fit
    monkeypatch.setattr(nested, "_timed_fit", lambda l, r: requests.append(r) or timed_fit(l, r))  # noqa: E741
    chain.configure(
        models={"both": {"kind": "stack", "models": ["best_hit", "length"]}},
        permutation={"count": 19, "models": ["length"]},
    ).compute(until=None)
    pairs = related(chain)
    scoring = [r for r in requests if not set(r.score) <= set(r.train)]  # but the final refits
    assert len(scoring) > 3 * 3 * (19 + 5)
    assert not any((a, b) in pairs for r in scoring for a in r.train for b in r.score)
    assert chain.values("SELECT count(hit_gene_id), count(*) FROM leakage") == [[0, 96]]
    assert chain.values("SELECT DISTINCT genes FROM final_models") == [[96]]
    assert chain.cli("verify", "mine")[1] is None

    evidence = dict(read_evidence(chain.home, chain.plan()))
    for table, change, fault in (
        (tables.SPLITS, lambda rows: rows.assign(cut_relatives=None), "which aligns with"),
        (tables.DROPPED_GENES, lambda rows: rows[1:], "dropped_genes do not follow"),
    ):
        audits = verify(chain.plan().study, evidence | {table: change(evidence[table])})
        assert fault in next(problem for _, problem in audits if problem)


@pytest.mark.slow
def test_every_gene_is_tested_once_in_even_folds_and_only_relatives_are_dropped(chain):
    chain.compute(until="fold_predictions.prior")
    fold, pairs = dict(chain.values(TESTED)), related(chain)
    assert len(fold) == 96
    assert set(pd.Series(fold).value_counts()) <= {31, 32, 33}
    assert chain.values("SELECT largest_component <= 96 / 3 / 2 FROM split_diagnostics") == [[True]]
    outer = chain.values("SELECT fold, gene_id FROM dropped_genes WHERE inner_fold IS NULL")
    assert set(map(tuple, outer)) == {(fold[b], a) for a, b in pairs if fold[a] != fold[b]} != set()
    rows = chain.values("SELECT fold, gene_id, inner_fold FROM splits WHERE role = 'train'")
    inner = {(number, gene): part for number, gene, part in rows}
    assert len(inner) == 2 * 96 - len(outer)
    dropped = chain.values("SELECT fold, inner_fold, gene_id FROM dropped_genes WHERE inner_fold >= 0")  # fmt: skip
    assert set(map(tuple, dropped)) == {
        (n, inner[n, b], a) for a, b in pairs for n in range(3)
        if (n, a) in inner and (n, b) in inner and inner[n, a] != inner[n, b]
    } != set()  # fmt: skip
    ((trained,),) = chain.values(
        "SELECT sum(positives + negatives) FROM fits WHERE inner_fold >= 0"
    )
    assert trained == len(inner) - len(dropped)


def test_a_relative_left_in_training_fails_the_check(chain, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(cutting, "neighbours", lambda genes, edges: None)
        with pytest.raises(CheckFailed, match=r"scores the test set trains on \S+, which aligns"):
            chain.compute(until="splits")
    monkeypatch.setattr(nested, "is_cut", lambda rows: False)
    with pytest.raises(CheckFailed, match=r"scores inner fold \d trains on \S+, which aligns"):
        chain.compute(until="fold_predictions.prior")


@pytest.mark.slow
def test_exported_folds_say_what_to_drop_and_pin_the_same_pieces(chain):
    folds = pd.read_csv(io.StringIO(chain.cli("folds", chain.path)[0]), dtype=str).fillna("")
    pairs = related(chain)
    for fold in "012":
        place, dropped = folds[f"domain_inner_of_{fold}"], folds[f"domain_dropped_in_{fold}"]
        for scored in ("-1", "0", "1"):
            train = ~place.isin(["-2", "-1", scored]) & ~dropped.str.contains(scored)
            assert train.sum() > 20
            assert not {(a, b) for a in folds["gene_id"][train] for b in folds["gene_id"][place == scored]} & pairs  # fmt: skip

    drawn = chain.sql("FROM splits ORDER BY fold, gene_id")
    chain.write("folds.csv", folds.to_csv(index=False))
    chain.configure(splits=chain.settings["splits"] | {"path": "folds.csv"}).compute(until="splits")
    pd.testing.assert_frame_equal(chain.sql("FROM splits ORDER BY fold, gene_id"), drawn)

    tested, labels = (
        chain.values(TESTED),
        (chain.folder / "labels.tsv").read_text().splitlines(True),
    )
    chain.write("labels.tsv", "".join(labels[:1] + labels[9:]))
    chain.compute(until="splits")
    assert chain.values(TESTED) == tested[8:]

    chain.write("folds.csv", folds.drop(columns="domain_piece").to_csv(index=False))
    with pytest.raises(InputError, match="Related genes must stay together"):
        chain.compute(until="splits")


@pytest.mark.parametrize("shared", ["everything", "a domain"])
def test_genes_that_all_align_get_a_reason_and_no_empty_training_set(project, shared):
    core, own = random_protein(0, 60), 4 if shared == "everything" else 90
    cores = [core if shared == "everything" else mutated(core, 4 + n % 7) for n in range(40)]
    rows = (f"g{n},{cores[n]}{random_protein(n + 1, own)},{['OG', 'TSG'][n % 2]},{'test' if n < 10 else 'train'}\n" for n in range(40))  # fmt: skip
    project.write("all.csv", "id,sequence,label,set\n" + "".join(rows))
    del project.settings["reference"]
    project.configure(
        labels=[{"path": "all.csv", "columns": {"split": "set"}}],
        splits=project.settings["splits"] | {"settings": ["domain"]},
    ).compute(until="splits")
    assert project.values("SELECT setting, reason FROM omitted_settings") == [
        ["domain", "40 of the 40 genes are one family of relatives"]
    ]
