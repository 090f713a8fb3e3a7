"""The paper's exclusive-role policy: join records into genes, and keep those with one role."""

from statistics import fmean

import pandas as pd

from cgassets.config.fields import MOST_GENES
from cgassets.core.errors import InputError
from cgassets.core.files import text_sha256
from cgassets.inputs.labels.classes import number_as_label
from cgassets.inputs.labels.identity import ID_KINDS, Group, Records, identity_groups
from cgassets.inputs.names import EXACT, canonical, preferred_id


def audit(records: pd.DataFrame, sources: pd.DataFrame) -> pd.DataFrame:
    """Return the `cohort` table, from `label_records` and `label_sources`."""
    formats = dict(zip(sources["source"], sources["format"], strict=True))
    groups = identity_groups(_as_dicts(records), _own_files(formats))
    if len(groups) > MOST_GENES:
        raise InputError(f"The labels name {len(groups):,} genes; the limit is {MOST_GENES:,}.")
    cohort = pd.DataFrame([_cohort_row(group, formats) for group in groups])
    return cohort.sort_values("gene_id", ignore_index=True)


def record_of_each_gene(records: pd.DataFrame, sources: pd.DataFrame | None = None) -> pd.DataFrame:
    """Return each gene's first row of `label_records`, by its `gene_id`, in the files' order.

    The columns are source, row, sequence and role. `sources` is `label_sources`, which labels that
    carry their sequences can do without.
    """
    formats = dict.fromkeys(records["source"].unique(), "table")
    if sources is not None:
        formats = dict(zip(sources["source"], sources["format"], strict=True))
    groups = identity_groups(_as_dicts(records), _own_files(formats))
    order = {source: place for place, source in enumerate(formats)}
    groups.sort(key=lambda group: (order[group.records[0]["source"]], group.records[0]["row"]))
    return pd.DataFrame(
        [group.records[0] for group in groups],
        index=[_cohort_row(group, formats)["gene_id"] for group in groups],
        columns=["source", "row", "sequence", "role"],
    )


def _own_files(formats: dict[str, str]) -> set[str]:
    """Return the sources that are the user's own files, rather than a database's export."""
    return {source for source in formats if formats[source] in ("table", "fasta")}


def _as_dicts(records: pd.DataFrame) -> Records:
    """Return the rows of `label_records`, with None for a missing value."""
    plain = records.drop(columns="raw").astype(object)
    rows: Records = plain.where(plain.notna(), None).to_dict("records")
    return rows


def set_aside(cohort: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `exclusions` for the genes of `cohort` that are not eligible."""
    lost = cohort[cohort["status"] != "eligible"]
    return lost[["gene_id", "symbol"]].assign(
        stage="labels", reason=lost["status"] + ": " + lost["reason"]
    )


def _cohort_row(identity: Group, formats: dict[str, str]) -> dict[str, object]:
    """Return one gene's row of `cohort`. `formats` has each source's format."""
    group, names = identity.records, identity.names
    ids = {
        kind: sorted(
            {record[kind].upper(): record[kind] for record in group if record[kind]}.values()
        )
        for kind in ID_KINDS
    }
    entrez, ensembl, own = (values[0] if values else None for values in ids.values())
    by_preference = sorted(group, key=lambda record: formats[record["source"]] != "oncokb")
    symbol = next((record["symbol"] for record in by_preference if record["symbol"]), None)
    if not own and f"{EXACT}{symbol}" in names:
        own = symbol  # upper-cased, it would be its twin's `gene_id` too
    status, reason = _status_and_reason(group, ids)
    if identity.rival_ids and not any(ids.values()):
        status = "unresolved"
        reason = f"no id, and its symbol is that of {' and '.join(identity.rival_ids)}"
    labelled = [r for r in group if status == "eligible" and r["annotation"] == "exclusive"]
    support = sorted({record["source"] for record in labelled})
    label = labelled[0]["role"] if labelled else None
    if len(values := [r["value"] for r in labelled if r.get("value") is not None]) > 1:
        label, reason = number_as_label(fmean(values)), f"the mean of {len(values)} values"
    gene_id = f"{preferred_id(entrez, ensembl, own, symbol)}{identity.suffix}"
    if identity.suffix:  # its other names find two genes
        has_twin = any(name.startswith(EXACT) for name in names)
        names = [*names, EXACT + gene_id if has_twin else canonical(gene_id)]
    return {
        "group_id": "group:" + text_sha256("\n".join(names))[:20],
        "gene_id": gene_id,
        "symbol": symbol,
        "entrez_id": entrez,
        "ensembl_id": ensembl,
        "names": names,
        "label": label,
        "status": status,
        "reason": reason,
        "support": "+".join(support),
        "consensus": len(support) == len(formats),
        "split": next((record["split"] for record in group if record["split"]), None),
    }


def _status_and_reason(group: Records, ids: dict[str, list[str]]) -> tuple[str, str]:
    """Return the status and reason of the first of the policy's rules that applies."""

    def note(annotation: str) -> str | None:
        found = (record for record in group if record["annotation"] == annotation)
        return next((f"{r['note']} ({r['source']}, line {r['row']})" for r in found), None)

    labels = sorted({record["role"] for record in group if record["annotation"] == "exclusive"})
    for kind, values in ids.items():
        if len(values) > 1:
            return "unresolved", f"conflicting {ID_KINDS[kind]} {', '.join(values)}"
    if reason := note("unresolved"):
        return "unresolved", reason
    if len(labels) > 1 and all(record.get("value") is None for record in group):
        return "unresolved", f"opposing roles {' and '.join(labels)}"
    if reason := note("dual"):
        return "dual", reason
    if not labels:
        return "unannotated", note("none") or "no role"
    if any(record["needs_id"] for record in group) and not (ids["entrez_id"] or ids["ensembl_id"]):
        return "unresolved", "no Entrez or Ensembl id"
    return "eligible", "one exclusive role"
