import pytest

from cgassets.core.errors import InputError
from cgassets.study import load_study

BASE = 'name = "mine"\n[[labels]]\npath = "l.tsv"\n[reference]\nkind = "fasta"\ncds = "c.fa"\n'


def load(tmp_path, text):
    (tmp_path / "s.toml").write_text(text)
    return load_study(tmp_path / "s.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BASE + "[splits]\nseeds = 1\n", 'line 8: unknown key "splits.seeds". Did you mean "seed"'),
        (BASE + "[split]\n", 'line 7: unknown key "split". Did you mean "splits"'),
        (BASE + "release = 114\n", 'line 7: unknown key "reference.release". Remove it'),
        ("colour = 1\n" + BASE, 'line 1: unknown key "colour"'),
        (
            BASE + '[[labels]]\npath = "m.tsv"\nformat = "x"\n',
            "line 9: labels.format: Input should",
        ),
        (BASE + '[models.big]\nkind = "kmer"\nk = 12\n', "line 9: models.big.k: .* equal to 7"),
        (BASE + '[models.x]\nkind = "frozen"\n', "line 7: models.x.encoder: Field required"),
        (BASE + "[models.x]\nk = 2\n", 'line 7: models.x: the key "kind" is required'),
        (BASE + '[models.kmer3]\nkind = "kmer"\nk = 2\n', "a baseline or another model has this"),
        (BASE + '[models.x]\nkind = "kmer"\nk = 2\ninput = "promoter"\n', "no sequences for input"),
        (BASE + '[models.x]\nkind = "kmer"\nk = 4\ninput = "protein"\n', "at most 3 for proteins"),
        (BASE.replace("mine", "../x"), "line 1: name: String should match"),
        (BASE.replace('cds = "c.fa"', ""), "line 4: reference: needs cds, protein or both"),
        ('schedule = "61 * * * *"\n' + BASE, "line 1: schedule: not a cron expression"),
        (BASE + "[homology]\nprefilter = true\n", 'needs aligner = "mmseqs2"'),
        (BASE + '[slurm]\npartition = "a\\nb"\n', "line 8: slurm.partition: String should match"),
        (BASE + "oops\n", r"not valid TOML.*line 7"),
    ],
)
def test_a_fault_names_the_file_the_line_and_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=f"s.toml.*{message}"):
        load(tmp_path, text)


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ('[splits]\nsettings = ["domian"]', '"domian" is not stratified, grouped, domain'),
        ('[splits]\nsettings = ["domain"]\n[homology]\nedges = "e.tsv"', "domain needs alignments"),
        ('[splits]\nsubsets = ["paired"]', 'no sequences for input = "promoter"'),
        ('[splits]\nrepeats = 2\npath = "f.tsv"', "the folds of one repeat"),
        ('[groups]\ndomain = "g.tsv"', "a built-in setting has this name"),
        ("[permutation]\ncount = 18", "a p-value of 0.05 takes at least 19"),
        ('[permutation]\nmodels = ["prior"]', '"prior" is unknown, or of a kind'),
        ('[models.s]\nkind = "stack"\nmodels = ["s"]', '"s" is not one of prior, length_gc'),
        ('[models.f]\nkind = "frozen"\nencoder = "a/b"\nlayers = [-1]', 'models.f.layers: should be "middle"'),
        ('[models.f]\nkind = "finetuned"\nencoder = "a/b"\nlearning_rate = -1', "learning_rate: Input should be greater"),
        ('[estimators.x]\non = "kmer3"', "estimators.x"),
    ],
)  # fmt: skip
def test_arms_and_models_that_cannot_work_are_refused(tmp_path, addition, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, BASE + addition)


def test_the_baselines_follow_the_inputs(tmp_path):
    assert [*load(tmp_path, BASE).all_models] == [
        "prior",
        "length_gc",
        "kmer3",
        "kmer6",
        "one_hot",
        "kernel",
        "trees",
        "best_hit",
        "blend",
    ]
    proteins = load(
        tmp_path, BASE.replace("cds", "protein") + '[models.pairs]\nkind = "kmer"\nk = 2\n'
    )
    assert [*proteins.all_models] == ["prior", "length", "aa_composition", "one_hot", "kernel", "trees", "best_hit", "blend", "pairs"]  # fmt: skip
    assert proteins.all_models["pairs"].input == "protein"


def test_paths_are_relative_to_the_study_and_a_folder_outranks_a_hub_id(tmp_path):
    (tmp_path / "own/encoder").mkdir(parents=True)
    models = "".join(
        f'[models.m{i}]\nkind = "frozen"\nencoder = "{name}"\n'
        for i, name in enumerate(["own/encoder", "some/model", "dnabert6"])
    )
    study = load(tmp_path, "\ufeff" + BASE + models)
    assert study.reference.cds == tmp_path / "c.fa"
    assert [m.encoder for m in study.models.values()] == [
        tmp_path / "own/encoder",
        "some/model",
        "dnabert6",
    ]
