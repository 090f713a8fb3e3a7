"""Read a vector per gene from an .h5, .npz or .npy file."""

import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from cgassets.core.errors import InputError
from cgassets.core.files import read_text
from cgassets.inputs.headings import GENE_HEADINGS, heading_key

Floats = NDArray[np.float64]

ARRAY_SUFFIXES = (".h5", ".hdf5", ".npz", ".npy")
ID_NAMES = {
    *map(heading_key, GENE_HEADINGS),
    "id",
    "ids",
    "geneids",
    "genes",
    "names",
    "keys",
    "accessions",
}
MOST_ARRAYS_BESIDE_IDS = 10
MOST_COLUMNS = 20_000
MOST_NUMBERS = 2**28  # in one array, which is 2 GB as floats


class Array(NamedTuple):
    """One array of a file, whose values are read only when they are asked for."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    read: Callable[[], Any]


class Vectors(NamedTuple):
    """The genes that a file names, and how to read those at some places in `names`."""

    names: list[str]
    read: Callable[[list[int]], Floats]


@contextmanager
def open_vectors(path: Path, ids: Path | None) -> Iterator[Vectors]:
    """Open a file of arrays. `ids` is a file that names the rows of a matrix, one a line."""
    suffix = path.suffix.lower()
    try:
        if suffix == ".npy":
            matrix = _npy_array(lambda: path.open("rb"))
            matrix = matrix._replace(read=lambda: np.load(path, mmap_mode="r"))
            yield _vectors(path, {path.stem: matrix}, ids)
        elif suffix == ".npz":
            with zipfile.ZipFile(path) as archive:
                members = {
                    name.removesuffix(".npy"): _npy_array(lambda name=name: archive.open(name))  # type: ignore[misc]
                    for name in archive.namelist()
                }
                yield _vectors(path, members, ids)
        else:
            with h5py.File(path, "r", locking=False) as file:
                yield _vectors(path, _h5_arrays(path, file), ids)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path}: cannot be read as an {suffix} file ({error}). Check that the file is whole, "
            "and that its name ends as its format does."
        ) from error


def _npy_array(open_file: Callable[[], Any]) -> Array:
    """Return the array in a stream of NumPy's format, of which only the header is read now."""
    with open_file() as file:
        is_first_version = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)

    def read() -> Any:
        with open_file() as file:
            return npy.read_array(file, allow_pickle=False)

    return Array(shape, dtype, read)


def _h5_arrays(path: Path, file: h5py.File) -> dict[str, Array]:
    """Return the datasets by name. bio_embeddings keeps the name in the attribute original_id."""
    arrays: dict[str, Array] = {}

    def add(key: str, node: Any) -> None:
        if not isinstance(node, h5py.Dataset):
            return
        name = _text(node.attrs.get("original_id", key))
        if name in arrays:
            raise InputError(f'{path}: two datasets are of "{name}". Keep one per gene.')
        dtype = np.dtype(str) if h5py.check_string_dtype(node.dtype) else node.dtype
        arrays[name] = Array(node.shape or (), dtype, lambda: file[key][()])

    file.visititems(add)
    return arrays


def _vectors(path: Path, arrays: Mapping[str, Array], ids: Path | None) -> Vectors:
    """Return the vectors of a file that has an array per gene, or else ids and one matrix."""
    if pickled := [name for name, array in arrays.items() if array.dtype.hasobject]:
        raise InputError(
            f'{path}: "{pickled[0]}" holds Python objects, which are never loaded since that can '
            "run code. Save numbers as floats, and ids as np.array(ids, dtype=str)."
        )
    id_arrays = _id_arrays(arrays)
    numbers = {
        name: array
        for name, array in arrays.items()
        if array.dtype.kind in "fiub" and name not in id_arrays
    }
    if not numbers:
        raise InputError(f"{path}: the file holds no array of numbers.")
    if ids:
        lines = [line.strip().removeprefix(">") for line in read_text(ids).splitlines()]
        return _matrix_rows(path, numbers, list(filter(None, lines)), str(ids))
    if len(id_arrays) > 1:
        raise InputError(
            f'{path}: both "{id_arrays[0]}" and "{id_arrays[1]}" may name the genes. Keep one, or '
            'call only one "ids".'
        )
    if id_arrays:
        names = list(map(_text, np.ravel(_read(path, id_arrays[0], arrays[id_arrays[0]]))))
        return _matrix_rows(path, numbers, names, f'"{id_arrays[0]}"')
    if len(numbers) <= 2:  # as a matrix, perhaps with its labels
        raise InputError(
            f"{path}: nothing says which gene each row belongs to. Write the ids, one a line and "
            f"in the rows' order, to {path.stem}.ids.txt beside it, or name such a file as `ids`."
        )
    return _array_per_gene(path, numbers)


def _id_arrays(arrays: Mapping[str, Array]) -> list[str]:
    """Return the names of the arrays that may hold ids: those called so, or else those of text."""
    if len(arrays) > MOST_ARRAYS_BESIDE_IDS:  # these are genes, and one may be the gene IDS
        return []
    kinds = {name: array.dtype.kind for name, array in arrays.items() if array.shape}
    named = [name for name in kinds if heading_key(name) in ID_NAMES and kinds[name] != "f"]
    return named or [name for name in kinds if kinds[name] in "US"]


def _matrix_rows(path: Path, arrays: Mapping[str, Array], names: list[str], source: str) -> Vectors:
    """Return the rows of the one matrix among `arrays`, which `source` gives the `names` of."""
    matrices = [name for name, array in arrays.items() if len(array.shape) > 1]
    if len(matrices) != 1 or len(arrays[matrices[0]].shape) > 2:
        shapes = ", ".join(f'"{name}" {array.shape}' for name, array in list(arrays.items())[:5])
        raise InputError(
            f"{path}: beside ids there must be one matrix, with a row per gene, but the file has "
            f"{shapes}. Keep one, and average it over any residues, without the padding."
        )
    matrix = arrays[matrices[0]]
    rows, columns = matrix.shape
    if len(names) == rows + 1 and heading_key(names[0]) in ID_NAMES:
        names = names[1:]
    if len(names) != rows:
        raise InputError(
            f"{path}: the matrix has {rows:,} rows, but {source} has {len(names):,} ids. Give one "
            "id for each row, in the rows' order."
        )
    require_few_columns(path, columns)
    return Vectors(names, lambda places: _read(path, matrices[0], matrix)[places].astype(float))


def _array_per_gene(path: Path, arrays: Mapping[str, Array]) -> Vectors:
    """Return each array as its gene's vector. One with a row per residue gives its mean row."""
    names = list(arrays)
    width = (arrays[names[0]].shape or (1,))[-1]
    require_few_columns(path, width)
    for name, (shape, _, _) in arrays.items():
        if sum(size != 1 for size in shape[:-1]) > 1 or 0 in shape:
            raise InputError(
                f'{path}: "{name}" has the shape {shape}. Save a vector per gene, or one layer '
                "with a row per residue."
            )
        if (shape or (1,))[-1] != width:
            raise InputError(
                f'{path}: "{name}" has the shape {shape}, but "{names[0]}" has {width:,} columns. '
                "Every gene needs the same features, with any residues as rows."
            )

    def read(places: list[int]) -> Floats:
        matrix = np.empty((len(places), width))
        for row, name in enumerate(names[place] for place in places):
            values = np.reshape(_read(path, name, arrays[name]), (-1, width))
            matrix[row] = values.mean(axis=0, dtype=float)
        return matrix

    return Vectors(names, read)


def _read(path: Path, name: str, array: Array) -> Any:
    """Return an array's values, unless its header shows that they are too many."""
    if prod(array.shape) > MOST_NUMBERS:
        raise InputError(
            f'{path}: "{name}" has {prod(array.shape):,} values; the limit is {MOST_NUMBERS:,}. '
            "Keep only the genes that you need."
        )
    return array.read()


def require_few_columns(path: Path, count: int) -> None:
    """Refuse a file with more features than the limit."""
    if count > MOST_COLUMNS:
        raise InputError(f"{path}: {count:,} columns; the limit is {MOST_COLUMNS:,}.")


def _text(name: object) -> str:
    """Return a name that a file holds as bytes, text or a number."""
    return name.decode(errors="replace") if isinstance(name, bytes) else str(name)
