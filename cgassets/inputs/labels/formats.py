"""One reader per layout of label file."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from pathlib import Path

from cgassets.config.labels import LabelSource
from cgassets.core.errors import InputError
from cgassets.inputs import names
from cgassets.inputs.headings import GENE_COLUMNS
from cgassets.inputs.labels.classes import label_of
from cgassets.inputs.labels.columns import id_heading, read_rows
from cgassets.inputs.labels.records import OG, TSG, Record, Role, cancer_role
from cgassets.inputs.sheets import Layout, Row, read_sheet

COSMIC = Layout(
    {"Gene Symbol": (), "Role in Cancer": (), "Entrez GeneId": (), "Synonyms": ()},
    required=[["Gene Symbol"], ["Role in Cancer"], ["Entrez GeneId", "Synonyms"]],
)
ONCOKB = Layout(
    {"Hugo Symbol": (), "Entrez Gene ID": (), "Gene Type": (), "Is Oncogene": (),
     "Is Tumor Suppressor Gene": ()},
    required=[["Hugo Symbol"], ["Entrez Gene ID"], ["Gene Type", "Is Oncogene"],
              ["Gene Type", "Is Tumor Suppressor Gene"]],
)  # fmt: skip
CANCERMINE = Layout(
    {"role": (), "gene_entrez_id": (), "gene_normalized": (), "citation_count": ()},
    required=[["role"], ["gene_entrez_id"], ["gene_normalized"], ["citation_count"]],
)
INTOGEN = Layout({"SYMBOL": (), "ROLE": ()}, required=[["SYMBOL"], ["ROLE"]])

YES_NO = {"yes": True, "true": True, "no": False, "false": False}
ONCOKB_TYPES = {  # (oncogene, suppressor); an empty cell means that no role is given
    "ONCOGENE": (True, False),
    "TSG": (False, True),
    "ONCOGENE_AND_TSG": (True, True),
    **dict.fromkeys(["INSUFFICIENT_EVIDENCE", "NEITHER", ""], (False, False)),
}
INTOGEN_ROLES = {
    "act": Role("exclusive", OG),
    "lof": Role("exclusive", TSG),
    "ambiguous": Role("unresolved", note="the role is ambiguous"),
    "": Role("none", note="no role given"),
}


def _make_record(
    row: Row,
    role: Role,
    symbol: str,
    ids: Iterable[str],
    needs_id: bool = False,
    twins: Collection[str] = (),
    in_disguise: Collection[str] = (),
) -> Record:
    """Return a row's record, with its ids sorted into their kinds."""
    record = Record(row, role, needs_id=needs_id, twins=twins, in_disguise=in_disguise)
    for value in ids:
        if record.is_date(value) and not value.isdigit():  # a symbol among the ids
            symbol = symbol or value
        else:
            record.identify(value)
    record.name(symbol)
    return record


def _entrez_cell(row: Row, column: str) -> list[str]:
    """Return the cell in a list, or an empty list if it holds a number that is no id.

    OncoKB gives 0 or a negative number to entries that are not genes. Text is refused.
    """
    if row[column].lower() in names.BLANK or names.entrez_id(row[column]):
        return [row[column]]
    row.integer(column)
    return []


def _unresolved_role(what: str, value: str) -> Role:
    """Return the role of a row whose cell for `what` is blank or not understood."""
    return Role("unresolved", note=f'unknown {what} "{value}"' if value else f"blank {what}")


def labelled_role(row: Row) -> Role:
    """Return the role of a row that has a cell for its label."""
    label = label_of(row["label"])
    return Role("exclusive", label) if label else Role("none", note="blank label")


def read_table(path: Path, source: LabelSource) -> list[Record]:
    """Return the records of a table or FASTA file whose genes are to be found in a reference."""
    rows = read_rows(path, source, with_sequences=False)
    if rows and (source.columns.id or rows[0].cells.keys().isdisjoint(GENE_COLUMNS)):
        if (heading := id_heading(rows, source)) is None:
            raise InputError(
                f"{path}: no column names the genes, since a row number or a value that most rows "
                'share is no id. Head that column "gene_id", or put `columns = { id = "..." }` '
                "beside `path`."
            )
        rows = [replace(row, cells=row.cells | {"gene_id": row.under(heading)}) for row in rows]
    # A number under "gene" is an Entrez id among ids, but a spreadsheet's date among symbols.
    gene_holds_ids = 2 * sum(bool(names.entrez_id(row["gene"])) for row in rows) > len(rows)
    columns = ("gene_id", "gene", "symbol")
    twins = set().union(*(names.twins_among(row[column] for row in rows) for column in columns))
    in_disguise = names.genes_in_disguise([[row[c] for c in GENE_COLUMNS] for row in rows])
    records = []
    for row in rows:
        ids = [row["gene_id"], *_entrez_cell(row, "entrez_id"), row["ensembl_id"]]
        symbol = row["gene"]
        if gene_holds_ids or row["symbol"]:
            symbol = row["symbol"]
            ids.append(row["gene"])
        role = labelled_role(row)
        records.append(_make_record(row, role, symbol, ids, twins=twins, in_disguise=in_disguise))
    return records


def read_cosmic(path: Path, source: LabelSource) -> list[Record]:
    """Return the records of the Cancer Gene Census, in either of its layouts."""
    records = []
    for row in read_sheet(path, COSMIC, source.sheet):
        tokens = {token.strip().lower() for token in re.split("[,;]", row["Role in Cancer"])}
        role = cancer_role(oncogene="oncogene" in tokens, suppressor="tsg" in tokens)
        if not tokens <= {"oncogene", "tsg", "fusion"}:
            role = _unresolved_role("role", row["Role in Cancer"])
        synonyms = [synonym.strip() for synonym in re.split("[,;]", row["Synonyms"])]
        ids = [*filter(names.ensembl_id, synonyms), *_entrez_cell(row, "Entrez GeneId")]
        if "Entrez GeneId" not in row.cells:  # the newer download has it among the synonyms
            ids += filter(str.isdigit, synonyms)
        records.append(_make_record(row, role, row["Gene Symbol"], ids, needs_id=True))
    return records


def read_oncokb(path: Path, source: LabelSource) -> list[Record]:
    """Return the records of OncoKB's cancer gene list."""
    return [
        _make_record(
            row, _oncokb_role(row), row["Hugo Symbol"], _entrez_cell(row, "Entrez Gene ID"), True
        )
        for row in read_sheet(path, ONCOKB, source.sheet)
    ]


def _oncokb_role(row: Row) -> Role:
    """Return a row's role, from its gene type or else its two yes/no columns."""
    if "Gene Type" in row.cells:
        if not (roles := ONCOKB_TYPES.get(row["Gene Type"].upper().replace(" ", "_"))):
            return _unresolved_role("gene type", row["Gene Type"])
        return cancer_role(oncogene=roles[0], suppressor=roles[1])
    answers = [row["Is Oncogene"].lower(), row["Is Tumor Suppressor Gene"].lower()]
    if odd := [answer for answer in answers if answer not in YES_NO]:
        return _unresolved_role("yes/no", odd[0])
    return cancer_role(oncogene=YES_NO[answers[0]], suppressor=YES_NO[answers[1]])


def read_cancermine(path: Path, source: LabelSource) -> list[Record]:
    """Return the records of CancerMine's collated table.

    A row counts citations for one role in one cancer, and gets the role of its gene as a whole.
    """
    records = [
        _make_record(row, Role("none"), row["gene_normalized"], _entrez_cell(row, "gene_entrez_id"))
        for row in read_sheet(path, CANCERMINE, source.sheet)
    ]
    citations: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
    for record in records:
        role = record.row["role"].lower().replace(" ", "_")
        if role not in ("oncogene", "tumor_suppressor", "driver"):
            raise record.row.error(
                f'the role "{record.row["role"]}" is not Oncogene, Tumor_Suppressor or Driver.'
            )
        citations[record.gene_id][role] += record.row.integer("citation_count")
    for record in records:
        if record.role.annotation != "unresolved":
            counts = citations[record.gene_id]
            record.role = _cited_role(counts["oncogene"], counts["tumor_suppressor"], source)
    return records


def _cited_role(oncogene: int, suppressor: int, source: LabelSource) -> Role:
    """Return the role that these two counts of citations support."""
    main, note = max(oncogene, suppressor), f"cited {oncogene} times as {OG}, {suppressor} as {TSG}"
    if main < source.min_citations:
        return Role("none", note=note)
    if main / (oncogene + suppressor) < source.min_share:
        return Role("dual", note=note)
    return Role("exclusive", OG if oncogene > suppressor else TSG)


def read_intogen(path: Path, source: LabelSource) -> list[Record]:
    """Return the records of IntOGen's compendium of drivers.

    A row is one cohort's call, so the audit keeps the genes on which all cohorts agree.
    """
    return [
        _make_record(
            row, INTOGEN_ROLES.get(row["ROLE"].lower()) or _unresolved_role("role", row["ROLE"]),
            row["SYMBOL"], [],
        )
        for row in read_sheet(path, INTOGEN, source.sheet)
    ]  # fmt: skip


READERS: dict[str, Callable[[Path, LabelSource], list[Record]]] = {
    "table": read_table,
    "fasta": read_table,
    "cosmic": read_cosmic,
    "oncokb": read_oncokb,
    "cancermine": read_cancermine,
    "intogen": read_intogen,
}
