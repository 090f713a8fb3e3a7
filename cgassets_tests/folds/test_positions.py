"""Variants of one sequence: who is related, the folds by position, and numbered folds."""

import numpy as np
import pandas as pd
import pytest

from cgassets.config.folds import Arm
from cgassets.config.protocol import Homology, Splits
from cgassets.core.errors import CheckFailed, InputError
from cgassets.folds import checks
from cgassets.folds.drawing import NoFolds, describe_arms
from cgassets.folds.dropping import CUT_POSITIONS, describe_drops
from cgassets.folds.pinned import read_pieces, read_splits, wide_folds
from cgassets.folds.positions import POSITIONS, positions_by_variant
from cgassets.folds.settings import setting_named
from cgassets.relatives.graph import components_of, every_alignment, undirected
from cgassets.relatives.search import find_relatives
from cgassets.sequences.mutations import mutations_table
from cgassets.targets.number import Number
from cgassets_tests.folds.scans import make_scan, study_of

POSITION, PUBLISHED = setting_named("position"), setting_named("published")


def linked(wild_type, scan):
    """The variants with their components and positions, and the graphs."""
    variants = scan.rename(columns={"id": "gene_id"}).astype({"label": str})
    found = find_relatives(variants, variants, Homology(), wild_type=wild_type)
    edges = every_alignment(found, undirected([]))
    variants = components_of(variants["gene_id"], edges).merge(variants)
    mutations = mutations_table(variants, wild_type)
    variants[POSITIONS] = positions_by_variant(variants["gene_id"], mutations)
    return variants, {"position": edges}


def as_cohort(variants):
    return variants.assign(symbol=None, names=[[name] for name in variants["gene_id"]])


def test_single_mutants_are_linked_exactly_if_they_share_their_position():
    variants, graphs = linked(*make_scan(per_position=19))
    position = variants.set_index("gene_id")["position"]
    ends = graphs["position"].apply(lambda genes: genes.map(position))
    assert len(ends) == 30 * 19 * 18 / 2 and (ends["gene_a"] == ends["gene_b"]).all()


def test_the_links_of_many_double_mutants_grow_only_with_their_number():
    variants, graphs = linked(*make_scan(length=12, per_position=0, doubles=4000))
    assert len(graphs["position"]) < 12 * len(variants)  # all pairs would be 600 for each
    assert variants["component"].nunique() == 1
    with pytest.raises(NoFolds, match="nearly every variant shares a mutated position"):
        pieces = POSITION.in_pieces(variants, graphs, Splits())
        POSITION.split(pieces, Arm("position"), Splits(), Number())


@pytest.mark.parametrize("seed", range(3))
def test_no_fit_trains_on_a_position_that_it_scores_and_no_other_variant_is_dropped(seed, tmp_path):
    variants, graphs = linked(*make_scan(length=40, doubles=60, seed=seed))
    arm, plan = Arm("position"), Splits(seed=seed)
    rows = POSITION.split(POSITION.in_pieces(variants, graphs, plan), arm, plan, Number())

    at = dict(zip(variants["gene_id"], map(set, variants[POSITIONS]), strict=True))
    for fit in checks.fits_of(rows):
        scored = set().union(*map(at.get, fit.scored))
        if fit.inner_fold is None:
            available = set(at)
        assert set(fit.train) == {variant for variant in available if not at[variant] & scored}
        available = set(fit.train) if fit.inner_fold is None else available
    assert describe_arms(rows, graphs["position"])["crossing_edges"].tolist() == [0]
    drops = describe_drops(rows)
    assert len(drops) and all(at[a] & at[b] for a, b in drops[["gene_id", "relative"]].to_numpy())
    assert not any(problem for _, problem in POSITION.checks(rows, graphs))
    assert any(problem for _, problem in POSITION.checks(rows.drop(columns=CUT_POSITIONS), graphs))

    wide_folds(rows).to_csv(path := tmp_path / "folds.csv")
    cohort = as_cohort(variants)
    pieces = POSITION.in_pieces(
        variants, graphs, plan, read_pieces(path, variants, cohort, "position")
    )
    pd.testing.assert_frame_equal(read_splits(path, pieces, cohort, arm, plan), rows)


@pytest.mark.parametrize("by_position", [True, False])
def test_inner_folds_part_positions_only_if_the_published_folds_do(by_position, tmp_path):
    variants, _ = linked(*make_scan())
    fold = (variants["position"] if by_position else np.arange(len(variants))) % 4
    variants["split"] = pd.Series(fold).map({0: "2", 1: "9", 2: "10", 3: "11"})
    arm, plan = Arm("published"), Splits(published_folds=4)
    rows = PUBLISHED.split(variants, arm, plan, Number())

    tested = rows.query("role == 'test'").set_index("gene_id")["fold"]
    assert list(tested[variants["gene_id"]]) == list(fold)
    inner = rows.merge(variants[["gene_id", "position"]]).groupby(["fold", "position"])[
        "inner_fold"
    ]
    assert (inner.nunique().max() == 1) == by_position
    assert checks.components_disjoint(rows) is None
    wide_folds(rows).to_csv(path := tmp_path / "folds.csv")
    pd.testing.assert_frame_equal(read_splits(path, variants, as_cohort(variants), arm, plan), rows)
    with pytest.raises(InputError, match="is 5, but the split of the retained genes holds 10, 11"):
        PUBLISHED.split(variants, arm, Splits(published_folds=5), Number())


def test_a_scan_that_is_not_declared_one_is_told_the_key(project):
    study_of(project, make_scan(length=60, per_position=1)[1], variants=False)
    with pytest.raises(CheckFailed, match="write `variants = true` at the top") as refusal:
        project.compute(until="splits")
    assert "Add genes" not in str(refusal.value)


@pytest.mark.slow
def test_a_library_of_four_positions_goes_on_with_random_folds(project):
    _, scan = make_scan(length=4, per_position=3, doubles=80, letters="ACGT")
    scan = scan.drop_duplicates("sequence").assign(sequence=lambda s: s["sequence"] + "GATTACA" * 4)
    study_of(project, scan, input="dna").compute(until=None)
    assert project.values("SELECT setting, reason FROM omitted_settings") == [
        ["position", "only 4 position(s) vary, and 3 folds need 6"]
    ]
    assert project.values("SELECT DISTINCT setting FROM final_models") == [["stratified"]]
    assert project.cli("verify", "mine")[1] is None


@pytest.mark.slow
def test_numbered_folds_give_final_models_are_verified_and_can_be_pinned(project):
    _, scan = make_scan(length=18, per_position=4)
    splits = {"settings": ["published"], "published_folds": 3, "inner_folds": 2}
    study_of(project, scan.assign(given=scan["position"] % 3 + 1), "given", splits=splits)
    project.compute(until=None)
    tested = (
        "SELECT DISTINCT fold, position % 3 FROM fold_predictions JOIN mutations USING (gene_id)"
    )
    assert sorted(project.values(tested)) == [[0, 0], [1, 1], [2, 2]]
    assert project.values("SELECT DISTINCT setting FROM final_models") == [["published"]]
    assert project.cli("verify", "mine")[1] is None

    project.write("folds.csv", project.cli("folds", project.path)[0])
    project.configure(splits=splits | {"path": "folds.csv"})
    assert project.compute(until="fold_predictions.prior") == {"splits"}  # and they are the same
