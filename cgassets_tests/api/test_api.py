import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from benchmarks import plain
from cgassets import api
from cgassets.study.registry import register


@pytest.mark.slow
def test_an_estimator_is_evaluated_like_any_model_and_its_results_outlast_the_program(project):
    project.compute()
    tree = api.Estimator(ExtraTreeClassifier(), on="kmer3", grid={"max_depth": [1, None]})
    results = api.run(project.path, {"tree": tree}, jobs=2)
    assert "tree" in set(results["leaderboard"]["model"]) & set(results["verdicts"]["model_a"])
    assert "ExtraTreeClassifier()" in results.report.read_text()
    assert set(results["inner_predictions"].query("model == 'tree'")["candidate"]) == {
        "max_depth=1",
        "max_depth=None",
    }

    rows = results.sql("FROM splits JOIN cds USING (gene_id) WHERE fold = 0 ORDER BY gene_id")
    features, train = (
        np.array([plain.features("kmer3", s) for s in rows["sequence"]]),
        rows["role"] == "train",
    )
    refit = results.sql("FROM fits WHERE (model, fold) = ('tree', 0) AND inner_fold IS NULL").iloc[
        0
    ]
    same = ExtraTreeClassifier(
        max_depth=1 if "1" in refit["candidate"] else None, random_state=refit["seed"]
    )
    expected = same.fit(features[train], rows["label"][train] == "OG").predict_proba(
        features[~train]
    )[:, 1]
    found = results.sql("FROM fold_predictions WHERE (model, fold) = ('tree', 0) ORDER BY gene_id")
    assert list(found["probability"]) == list(expected)
    assert project.cli("verify", "mine")[1] is None
    assert results.predict("tree", ["SYN1"])["probability"].between(0, 1).all()

    assert "nothing to do" in (printed := project.run()[0])
    assert "\n  tree " in printed
    assert (
        "Give it to cgassets.api.run again"
        in project.cli("predict", "mine", "--model", "tree", "SYN1")[1]
    )
    assert not project.plan().due(["tree"])
    project.configure(splits=project.settings["splits"] | {"seed": 1})
    assert project.plan().study.runnable_models == []
    assert (
        register(project.home, project.path, {}).own_models == project.plan().study.own_models == {}
    )


def test_an_estimator_is_fitted_again_if_it_changes_or_holds_code_that_could_have():
    def digest(estimator):
        return api.describe("name", api.Estimator(estimator, on="kmer3")).digest

    assert digest(RidgeClassifier()) == digest(RidgeClassifier()) != digest(RidgeClassifier(2))
    own = make_pipeline(FunctionTransformer(lambda rows: rows), RidgeClassifier())
    assert digest(own) != digest(own)


def test_candidates_that_print_alike_stay_apart():
    def names(**grid):
        return list(
            api.describe("name", api.Estimator(DecisionTreeClassifier(), "kmer3", grid)).candidates
        )

    assert names(max_features=[1, 1.0]) == ["max_features=1", "max_features=1.0"]
    assert len(names(max_features=[lambda: 1, lambda: 2])) == 2


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (DecisionTreeClassifier(), "say what it reads"),
        (
            api.Estimator(DecisionTreeClassifier(), on="prior"),
            'the features of "prior", which is not one of length_gc',
        ),
        (
            api.Estimator(DecisionTreeClassifier(), on="kmer3", grid={"depth": [1]}),
            "Invalid parameter 'depth'",
        ),
    ],
)
def test_a_wrong_estimator_gets_a_message(project, given, message):
    with pytest.raises(api.InputError, match=message):
        api.run(project.path, {"mine": given})
