"""Labels that are more than two classes, or numbers."""

import pytest

from cgassets.commands.survey import Flags, survey
from cgassets.config.labels import LabelSource
from cgassets.core.errors import InputError
from cgassets.inputs.labels.audit import audit
from cgassets.inputs.labels.classes import LabelRules
from cgassets.inputs.labels.sources import read_labels
from cgassets.study import load_study

THREE = ["a", "b", "c"] * 10


def written(tmp_path, labels, ids=None):
    rows = zip(ids or [f"g{n}" for n in range(len(labels))], labels, strict=True)
    (path := tmp_path / "x.csv").write_text("id;sequence;label\n" + "".join(f"{i};MKE;{c}\n" for i, c in rows))  # fmt: skip
    return path


def cohort(tmp_path, labels, ids=None, **rules):
    path = written(tmp_path, labels, ids)
    return audit(*read_labels([(LabelSource(path=path), path)], LabelRules(**rules), with_sequences=True))  # fmt: skip


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["0.5", "-2", "1e-3", "NA", "-", "3.0"], ["0.5", "-2", "0.001", "", "", "3"]),
        (["0,5", "\N{MINUS SIGN}2", "1,250", "1,0"], ["0.5", "-2", "1.25", "1"]),
        (["50%", "12,5 %", "0"], ["0.5", "0.125", "0"]),
    ],
)
def test_numbers_are_read_as_people_write_them(tmp_path, cells, labels):
    assert list(cohort(tmp_path, cells, target="number")["label"].fillna("")) == labels


def test_one_genes_values_are_averaged_and_those_of_two_genes_are_not(tmp_path):
    found = cohort(tmp_path, ["1", "4", "7", ""], ["a", "a", "b", "b"], target="number")
    assert list(found["label"]) == ["2.5", "7"]
    assert found["reason"][0] == "the mean of 2 values"


def test_more_classes_each_get_one_spelling(tmp_path):
    assert set(cohort(tmp_path, [*THREE, "C"])["label"]) == {"a", "b", "c"}


@pytest.mark.parametrize(
    ("cells", "rules", "message"),
    [
        (["0.5", "<0.1", "2"], {"target": "number"}, r'x.csv, line 3: the label is "<0.1", not a number'),
        (["0.5", "1", "inf"], {"target": "number"}, r'x.csv, line 4: the label is "inf", not a number'),
        (["1,250", "2"], {"target": "number"}, "line 2: .* may have decimals or thousands"),
        (["1", "1.0"], {"target": "number"}, "nothing to predict"),
        ([f"0.{n}" for n in range(30)], {}, 'set `target = "number"`'),
        ([*THREE, "cc"], {}, 'line 32: the label "cc" is none of "a", "b", "c"'),
        (THREE, {"positive": "a", "negative": "b"}, 'line 4: the label "c" is neither "a" nor "b"'),
        (THREE, {"classes": ["a", "b", "d"]}, '`classes` has "d", but no gene has that label'),
        ([f"c{n}" for n in range(101)], {}, "101 classes .* the limit is 100"),
    ],
)  # fmt: skip
def test_labels_that_do_not_fit_are_refused(tmp_path, cells, rules, message):
    with pytest.raises(InputError, match=message):
        cohort(tmp_path, cells, **rules)


@pytest.mark.parametrize(
    ("cells", "flags", "keys"),
    [
        (THREE, {}, {}),
        (THREE, {"classes": ["c", "a"]}, {"classes": ["c", "a"], "positive": "c"}),
        (["0,5", "1", "2,25"], {}, {"target": "number"}),
        (["1", "2", "3"] * 10, {"target": "classes"}, {}),
        (["1", "2", "3"] * 10, {"target": "number"}, {"target": "number"}),
    ],
)
def test_evaluate_finds_the_target(tmp_path, cells, flags, keys):
    assert survey([written(tmp_path, cells)], Flags(**flags)).target == keys


def test_evaluate_asks_whether_a_few_whole_numbers_are_codes(tmp_path):
    with pytest.raises(InputError, match="--target classes or --target number"):
        survey([written(tmp_path, ["1", "2", "3"] * 10)], Flags())


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('target = "number"\nclasses = ["a", "b", "c"]', "classes is for classes"),
        ('classes = ["a", "A", "b"]', "one class twice"),
        ('classes = ["a", "b"]\npositive = "c"', "must be among classes"),
    ],
)
def test_keys_that_contradict_each_other_are_refused(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        load_study(tmp_path / "s.toml", text=f'name = "s"\n{keys}\nlabels = [{{path = "x"}}]')
