"""The label files and the audited cohort."""

from cgassets.tables.columns import GENE, IDS, MODEL, OTHER_OUTPUTS, PROBABILITY, SYMBOL, THRESHOLD
from cgassets.tables.schema import Column, count, declare, flag, number, optional, sparse, text

LABEL_SOURCES = declare(
    "label_sources",
    "One row per label file.",
    "source",
    text("source", "The source's name."),
    text("format", "Its layout."),
    text("sha256", "SHA-256 of the file's bytes."),
    count("records", "Rows read."),
    *sparse(
        text("file", "The file's name when it was read."),
        text("id_column", "The heading of the rows' own names, if they have any."),
        text("sequence_column", "That of the sequences or mutations, if a table carries them."),
        text("label_column", "That of the labels, unless a pattern or the file gives them."),
        text("split_column", "That of the published split, if a column gives it."),
        text("wild_type", "The one sequence that its rows are variants of, if that was given."),
        text("remark", "What else a reader should know of how it was read."),
    ),
)
LABEL_RECORDS = declare(
    "label_records",
    "One row per row of a label file, as parsed and as written.",
    "source row",
    text("source", "The source's name."),
    count("row", "The line of the file, from 1."),
    SYMBOL,
    *optional(GENE),
    *IDS,
    *optional(text("own_id", "An id of the user's own.")),
    text("role", "The label, or else the annotation."),
    text("annotation", "exclusive, dual, none or unresolved."),
    *optional(text("note", "Why the row gives no exclusive role.")),
    flag("needs_id", "Whether the source must give a stable id."),
    text("raw", "The whole row as JSON, but for a sequence that has its own column."),
    *sparse(
        text("sequence", "The row's own sequence, in a study without a reference."),
        text("split", "train, test or a fold's number, if the labels name a published split."),
        number("value", "The label, if the target is a number."),
    ),
)
COHORT = declare(
    "cohort",
    "One row per identity group: records that share a symbol or id, and any sequence and split.",
    "group_id",
    text("group_id", "group: and a hash of the group's names."),
    GENE,
    SYMBOL,
    *IDS,
    Column(
        "names",
        "VARCHAR[]",
        "Every id and upper-cased symbol that finds it. A twin is spelled out after exact:.",
    ),
    *optional(text("label", "The class or number, if the gene is eligible.")),
    text("status", "eligible, dual, unresolved or unannotated."),
    text("reason", "Why it has that status."),
    text("support", "The sources that give the label, joined by +."),
    flag("consensus", "Whether every source gives the label."),
    *sparse(text("split", "train, test or a fold's number, if the labels name a published split.")),
)
EXCLUSIONS = declare(
    "exclusions",
    "One row per gene lost at any stage. Stages promoter and genomic lose it for that input only.",
    "",
    GENE,
    SYMBOL,
    text("stage", "labels, reference, quality, promoter or genomic."),
    text("reason", "Why."),
)
READING = declare(
    "reading",
    "One row per sentence on what was read, as the terminal and the report give it.",
    "",
    count("position", "Its place among the sentences. 0 is on the sequences, and 1 on the labels."),
    text("sentence", "The columns that were taken, the counts, or what was set aside and why."),
)
AFTER_THE_LABELS = 100  # the position in `reading` of a sentence on a model's own file
GIVEN_PREDICTIONS = declare(
    "given_predictions",
    "One row per test gene of a model that was made elsewhere: what its file says.",
    "model gene_id",
    MODEL,
    GENE,
    text("setting", "The folds that the file is about."),
    *optional(count("fold", "The gene's outer fold, if the file gives it.")),
    text("columns", "The headings that were read."),
    PROBABILITY,
    THRESHOLD,
    *OTHER_OUTPUTS,
    flag("only_ranks", "Whether the file has scores, and says nothing of which class to call."),
)
