import io
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest

from cgassets.core.errors import InputError
from cgassets.inputs.feature_table import read_features

GENES = pd.DataFrame({"gene_id": ["P12345", "symbol:IDS", "ncbigene:7"], "names": [["P12345"], ["IDS"], ["ncbigene:7"]]})  # fmt: skip
IDS = ["7", "sp|P12345-2|NAME_HUMAN", "sp|P12345|NAME_HUMAN", "IDS"]
MATRIX = np.array([[1, 2], [9, 9], [3, 4.5], [5, np.nan]], dtype=np.float16)
EXPECTED = {"ncbigene:7": [1, 2], "P12345": [3, 4.5], "symbol:IDS": [5, np.nan]}
PER_GENE = dict(zip(IDS, MATRIX, strict=True))


def save(path, arrays):
    if path.suffix == ".npz":
        np.savez(path, **arrays)
    else:
        with h5py.File(path, "w") as file:
            file.update(arrays)
    return path


def assert_expected(path, ids=None):
    found, _ = read_features(path, GENES, ids=ids)
    assert found.names == ["0", "1"]
    np.testing.assert_equal(dict(zip(found.genes, found.matrix.tolist(), strict=True)), EXPECTED)


@pytest.mark.parametrize("name", ["f.h5", "f.npz"])
@pytest.mark.parametrize(
    "arrays",
    [
        PER_GENE,
        {gene: np.stack([row - 1, row, row + 1]) for gene, row in PER_GENE.items()},
        {gene: np.stack([row - 1, row + 1])[None] for gene, row in PER_GENE.items()},
        {"ids": np.array(IDS, "S"), "X": MATRIX, "y": np.arange(4), "class": np.array(IDS[::-1], "S")},
        {"arr_0": MATRIX, "arr_1": np.array(IDS, "S")},
    ],
)  # fmt: skip
def test_each_layout_gives_the_same_vectors(tmp_path, name, arrays):
    assert_expected(save(tmp_path / name, arrays))


def test_a_key_may_be_a_whole_header(tmp_path):
    keys = ["NP_000001.1 [GeneID=7]", "OTHER", "sp|P12345-2|NAME_HUMAN", "sp|P99999|X GN=IDS PE=1"]
    assert_expected(save(tmp_path / "f.h5", dict(zip(keys, MATRIX, strict=True))))


def test_bio_embeddings_names_its_genes_in_an_attribute(tmp_path):
    with h5py.File(tmp_path / "f.h5", "w") as file:
        for number, (gene, row) in enumerate(PER_GENE.items()):
            file.create_dataset(str(number + 6), data=row).attrs["original_id"] = gene
    assert_expected(tmp_path / "f.h5")


@pytest.mark.parametrize("heading", ["", "\ufeffgene_id\r\n"])
def test_a_bare_matrix_takes_its_ids_from_a_file(tmp_path, heading):
    np.save(tmp_path / "f.npy", MATRIX)
    (tmp_path / "ids.txt").write_text(heading + "\r\n".join(IDS) + "\r\n\r\n")
    assert_expected(tmp_path / "f.npy", tmp_path / "ids.txt")
    with pytest.raises(InputError, match="nothing says which gene each row belongs to"):
        read_features(tmp_path / "f.npy", GENES)


def test_a_file_without_the_genes_gives_no_rows(tmp_path):
    found, _ = read_features(save(tmp_path / "f.h5", PER_GENE), GENES[:0], ["0", "1"])
    assert found.matrix.shape == (0, 2)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": MATRIX, "y": np.arange(4)}, "nothing says which gene"),
        ({"ids": np.array(IDS, object), "X": MATRIX}, '"ids" holds Python objects'),
        ({"ids": IDS[:3], "X": MATRIX}, 'has 4 rows, but "ids" has 3 ids'),
        ({"ids": IDS, "X": MATRIX, "Z": MATRIX}, "there must be one matrix"),
        ({"ids": IDS, "X": np.zeros((4, 9, 2))}, "average it over any residues"),
        ({"ids": ["7", "7", "a", "b"], "X": MATRIX}, "entry 2: ncbigene:7 is already on entry 1"),
        ({"a": IDS, "b": IDS, "X": MATRIX}, 'both "a" and "b" may name the genes'),
        (PER_GENE | {"x": np.zeros(3)}, r'"x" has the shape \(3,\), but "7" has 2 columns'),
        (PER_GENE | {"x": np.zeros((3, 5, 2))}, "or one layer"),
        ({"ids": IDS, "X": np.zeros((4, 20_001))}, "20,001 columns; the limit"),
        ({"ids": IDS}, "no array of numbers"),
    ],
)
def test_what_is_wrong_is_named(tmp_path, arrays, message):
    with pytest.raises(InputError, match=f"f.npz.*{message}"):
        read_features(save(tmp_path / "f.npz", arrays), GENES)


def test_a_huge_array_is_refused_by_its_header(tmp_path):
    header, path = io.BytesIO(), save(tmp_path / "f.npz", {"a": [1, 2], "b": [1, 2]})
    about = {"shape": (10**10, 2), "fortran_order": False, "descr": "<f8"}
    np.lib.format.write_array_header_1_0(header, about)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("IDS.npy", header.getvalue())
    with pytest.raises(InputError, match="20,000,000,000 values; the limit"):
        read_features(path, GENES)


@pytest.mark.parametrize(
    ("name", "message"),
    [("f.h5", "as an .h5 file"), ("f.npz", "as an .npz file"), ("f.npy", "as an .npy file"), ("f.pt", "a pickle is never loaded")],
)  # fmt: skip
def test_another_format_gets_advice_that_fits(tmp_path, name, message):
    (tmp_path / name).write_text("gene,x\nA,1\n")
    with pytest.raises(InputError, match=message):
        read_features(tmp_path / name, GENES)
