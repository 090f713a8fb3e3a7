"""What models read: encoders' files, tokens and vectors, and the user's own numbers."""

from cgassets.tables.columns import DEVICE, GENE, MODEL, READS, REGION, SPAN, WEIGHT
from cgassets.tables.schema import Column, count, declare, number, optional, text

CHECKPOINTS = declare(
    "checkpoints",
    "One row per file of a model's pretrained encoder.",
    "model file",
    MODEL,
    *optional(
        text("repository", "The Hub id; NULL for a folder."),
        text("revision", "The Hub commit; NULL for a folder."),
    ),
    text("file", "The file's name."),
    text("sha256", "SHA-256 of its bytes."),
)
TOKENS = declare(
    "tokens",
    "One row per window of an encoder: exactly what it reads.",
    "model gene_id region start",
    MODEL,
    READS,
    GENE,
    REGION,
    *SPAN,
    WEIGHT,
    Column("ids", "INTEGER[]", "Token ids, special tokens included."),
    count("real_start", "Index of the first token that is not special."),
    count("real_stop", "Index after the last one."),
)
EMBEDDINGS = declare(
    "embeddings",
    "One row per gene and candidate layer: a frozen encoder's mean vector, shared by all folds.",
    "model layer gene_id",
    MODEL,
    READS,
    count("layer", "The layer's number; 0 is the input embedding."),
    GENE,
    Column("vector", "FLOAT[]", "Window means, weighted by length."),
    *optional(
        number("seconds", "Its share of the time that embedding took, when first done."),
        count("peak_memory_bytes", "As in fits."),
        *DEVICE,
        volatile=True,
    ),
)
MASKED_POSITIONS = declare(
    "masked_positions",
    "One row per position of the wild type: what an encoder makes of it when it is masked.",
    "model position",
    MODEL,
    count("position", "The position, from 1."),
    Column("vector", "FLOAT[]", "The last layer's vector there."),
    *optional(
        Column(
            "log_probabilities",
            "FLOAT[]",
            "Of the 20 residues or 4 bases, in alphabetical order; NULL without a language head.",
        )
    ),
    *optional(number("seconds", "Its share of the time."), *DEVICE, volatile=True),
)
FEATURES = declare(
    "features",
    "One row per gene: its numbers in the user's own table.",
    "model gene_id",
    MODEL,
    GENE,
    Column("vector", "DOUBLE[]", "In the order of feature_columns; NULL where one is missing."),
)
FEATURE_COLUMNS = declare(
    "feature_columns",
    "One row per column that a model takes from the user's own table.",
    "model position",
    MODEL,
    count("position", "Its place in the vector, from 0."),
    text("name", "Its heading."),
    count("missing", "Retained genes without a value."),
)
IGNORED_COLUMNS = declare(
    "ignored_columns",
    "One row per column of the user's own table that a model leaves out.",
    "model name",
    MODEL,
    text("name", "Its heading."),
    text("reason", "Why it is no feature, such as: a row number."),
)
