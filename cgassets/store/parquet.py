"""Tables in and out of Parquet."""

import hashlib
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cgassets.config.folds import Arm
from cgassets.core.errors import CheckFailed
from cgassets.core.files import file_sha256, replacing
from cgassets.folds.settings import setting_named
from cgassets.store.home import Home
from cgassets.store.receipts import FORMAT_VERSION, Artifact
from cgassets.tables import COMPONENT, REGION_SPLITS, SPLITS, Table

SCALARS = {
    "VARCHAR": pa.string(),
    "BIGINT": pa.int64(),
    "INTEGER": pa.int32(),
    "DOUBLE": pa.float64(),
    "FLOAT": pa.float32(),
    "BOOLEAN": pa.bool_(),
}
TYPES = SCALARS | {f"{name}[]": pa.list_(scalar) for name, scalar in SCALARS.items()}
TYPES["MAP(VARCHAR, DOUBLE)"] = pa.map_(pa.string(), pa.float64())


def conform(study: str, table: Table, frame: pd.DataFrame) -> pa.Table:
    """`frame` in the table's schema. Only a nullable column may be left out."""

    def fault(problem: str) -> CheckFailed:
        return CheckFailed("schema", f"{table.name}: {problem}.")

    if unknown := set(frame.columns) - {column.name for column in table.own_columns}:
        raise fault(f"unknown columns {sorted(unknown)}")
    arrays = {"study": pa.repeat(study, len(frame))}
    for column in table.own_columns:
        kind = TYPES[column.type]
        values = pa.nulls(len(frame), kind)
        if column.name in frame and not pd.isna((given := frame[column.name]).array).all():
            try:
                values = pa.array(given, kind, from_pandas=True)
            except (pa.ArrowException, TypeError) as error:
                raise fault(f"{column.name} is not {column.type} ({error})") from error
        if values.null_count and not column.nullable:
            raise fault(f"{column.name} lacks {values.null_count} of {len(frame)} values")
        arrays[column.name] = values
    data = pa.table(arrays).combine_chunks()
    if table.key:
        distinct = data.group_by(list(table.key), use_threads=False).aggregate([])
        if repeats := len(data) - len(distinct):
            raise fault(f"{repeats} rows repeat the key ({', '.join(table.key)})")
    return data


def as_stored(table: Table, frame: pd.DataFrame) -> pd.DataFrame:
    """With every column and type that it would have if written and read back."""
    return _as_frame(conform("", table, frame))


def _as_frame(data: pa.Table) -> pd.DataFrame:
    """Return the rows without `study`. Maps stay in Arrow: as Python's tuples they are huge."""
    frame: pd.DataFrame = data.drop_columns("study").to_pandas(
        types_mapper=lambda kind: pd.ArrowDtype(kind) if pa.types.is_map(kind) else None
    )
    return frame


def content_sha256(table: Table, data: pa.Table) -> str:
    """A hash of the values alone: equal results give it whatever their study, time or encoding."""
    stable = data.select(
        [
            column.name
            for column in table.own_columns
            if not column.volatile
            and not (column.hashed_if_filled and data[column.name].null_count == len(data))
        ]
    )
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, stable.schema) as stream:
        stream.write_table(stable)
    return hashlib.sha256(sink.getvalue()).hexdigest()


def write(home: Home, stem: str, fingerprint: str, table: Table, data: pa.Table) -> Artifact:
    """The fingerprint is in the name, so a new file never overwrites one that SQL is showing."""
    file = f"{table.name}/{stem}.{fingerprint[:12]}.parquet"
    carried = {"cgassets.format": str(FORMAT_VERSION), "cgassets.fingerprint": fingerprint}
    with replacing(home.tables / file) as scratch:
        pq.write_table(data.replace_schema_metadata(carried), scratch, compression="zstd")
    return Artifact(
        file=file,
        rows=len(data),
        file_sha256=file_sha256(home.tables / file),
        content_sha256=content_sha256(table, data),
        content_by_arm=_content_by_arm(table, data) if table in (SPLITS, REGION_SPLITS) else {},
    )


def read(paths: list[Path]) -> pd.DataFrame:
    """Return the files' rows. Those of an earlier release may lack the columns added since."""
    parts = (pq.ParquetFile(path).read() for path in paths)
    return _as_frame(pa.concat_tables(parts, promote_options="default").combine_chunks())


def head(path: Path, rows: int) -> list[dict[str, object]]:
    batches = pq.ParquetFile(path).iter_batches(rows, use_threads=False)
    return next((batch.to_pylist() for batch in batches), [])


def _content_by_arm(table: Table, data: pa.Table) -> dict[str, str]:
    """A fold depends on its own arm's rows only, so adding a setting reruns no other."""
    arms = data.select(Arm._fields).to_pandas().groupby(list(Arm._fields)).indices
    # Stratified folds ignore components, so a change of homology reruns none of them.
    ungrouped = replace(
        table, own_columns=tuple(c for c in table.own_columns if c is not COMPONENT)
    )
    return {
        Arm(*arm).key: content_sha256(
            table if setting_named(arm[0]).keeps_components else ungrouped, data.take(rows)
        )
        for arm, rows in arms.items()
    }
