"""Turn the cells of a user's table into numbers: features, labels or predictions."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cgassets.core.errors import InputError
from cgassets.inputs.names import BLANK
from cgassets.inputs.sheets import Row

LIST_THE_FEATURES = "list the features under `columns`"
LARGEST = 1e100  # so that squares and their sums stay finite
THOUSANDS = r"[+-]?[1-9]\d{0,2},\d{3}"
SPACES = "[ \xa0\u202f]"  # between thousands, as in 81 274
TRUTH_VALUES = {
    **dict.fromkeys(("true", "t", "yes", "y", "wahr", "vrai", "1"), 1.0),
    **dict.fromkeys(("false", "f", "no", "n", "falsch", "faux", "0"), 0.0),
}


def read_numbers(
    path: Path, table: pd.DataFrame, *, text_allowed: bool, advice: str = LIST_THE_FEATURES
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return the columns of the user's `table` that hold numbers, and why each other one does not.

    A column of text alone is no feature. One that mixes text with numbers is a mistake.
    """
    found, written, left_out = {}, {}, {}
    for name, cells in table.items():
        if not pd.api.types.is_numeric_dtype(cells):
            text = cells.astype(str).fillna("").str.strip()
            text = text.mask(text.str.lower().isin(BLANK))
            cells, written[name] = _column_numbers(path, text)
            wrong = text[text.notna() & cells.isna()]
            if text_allowed and cells.isna().all():
                # The example is a cell that keeps it from being read as yes and no.
                words = wrong[~wrong.str.lower().isin(TRUTH_VALUES)]
                left_out[str(name)] = f'text, such as "{words.iloc[0]}"' if len(words) else "empty"
                del written[name]
                continue
            if len(wrong):
                raise InputError(
                    f'{path}, {wrong.index[0]}: {name} is "{wrong.iloc[0]}", not a number. Fix the '
                    f"cell, or {advice}."
                )
        found[name] = cells.astype(float).where(lambda values: values.abs() != np.inf)
    if written:
        _refuse_thousands(path, pd.concat(written))
    return pd.DataFrame(found, index=table.index), left_out


def numbers_in(rows: Sequence[Row], column: str, name: str, advice: str) -> list[float]:
    """Return the finite number that each of one file's rows has in `column`, or refuse the row.

    `name` is what a message calls the cell, and `advice` what it offers besides fixing it.
    """
    cells = pd.DataFrame({name: [row[column] for row in rows]}, [f"line {r.line}" for r in rows])
    numbers = read_numbers(rows[0].path, cells, text_allowed=False, advice=advice)[0][name]
    for row, number in zip(rows, numbers, strict=True):
        if not abs(number) <= LARGEST:
            raise row.error(
                f'{name} is "{row[column]}", not a number within ±{LARGEST:g}. Fix the cell, or '
                f"{advice}."
            )
    return list(numbers)


def _column_numbers(path: Path, text: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return a column's numbers, and its text without percent signs. TRUE is 1, and 5% is 0.05."""
    if text.dropna().str.lower().isin(TRUTH_VALUES).all():
        return text.str.lower().map(TRUTH_VALUES), text
    is_percent = text.str.endswith("%")
    digits = text.str.removesuffix("%").str.strip() if is_percent.any() else text
    if digits.str.contains(SPACES, regex=True).any():
        digits = digits.str.replace(rf"(\d){SPACES}(\d{{3}})", r"\1\2", regex=True)
        digits = digits.str.replace(rf"(\d{{4}}){SPACES}(\d{{3}})", r"\1\2", regex=True)
    numbers = _parse_floats(digits.str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-"))
    if not numbers[is_percent].notna().any():
        return numbers, digits
    if len(bare := text[~is_percent & (numbers.abs() > 0)]):
        raise InputError(
            f'{path}, {bare.index[0]}: {text.name} is "{bare.iloc[0]}", but other cells of that '
            "column are percentages. Write all of them with %, or none."
        )
    return numbers / 100, digits


def _refuse_thousands(path: Path, cells: pd.Series) -> None:
    """Raise an InputError where a separator may mark decimals or thousands.

    A comma is taken to mark decimals only if some comma must, and no cell has a point.
    """
    if (commas := cells[cells.str.contains(",", regex=False)]).empty:
        return
    doubtful = commas[commas.str.fullmatch(THOUSANDS)]
    if len(doubtful) < len(commas):
        doubtful = cells[cells.str.contains(".", regex=False)]
    for (name, place), cell in doubtful.items():
        raise InputError(
            f'{path}, {place}: {name} is "{cell}", which may have decimals or thousands. Save '
            "the numbers with a decimal point and no thousands separator."
        )


def _parse_floats(text: pd.Series) -> pd.Series:
    """Return each cell as a number, or NaN if it is none."""
    try:
        # Many times faster, if all are numbers.
        return text.astype("float64[pyarrow]").astype(float)
    except ValueError:
        return pd.to_numeric(text, errors="coerce")
