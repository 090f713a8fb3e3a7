"""The work of the kinds that run an encoder, from its files to its vectors.

Each function imports what it needs of pandas and torch, so that the planner loads without them.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from cgassets import tables
from cgassets.core.errors import InputError
from cgassets.core.files import json_sha256, write_text

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.encoders.device import Device
    from cgassets.steps.context import Outputs, StepContext

EMBEDDINGS_VERSION = 2  # also names the cache of vectors
MASKING_VERSION = 1  # likewise
TOKEN_CHECKS = ("no_unknown_tokens", "token_identities", "encoded_length", "no_truncation")
PRECISIONS = ("float32", "bfloat16")


def checkpoints(context: StepContext) -> Outputs:
    """One row per file of the encoder, pinned by its commit and its hash."""
    from cgassets.encoders.checkpoint import altered_file, folder_with_tokenizer, locate, pin

    model = context.config.model
    with TemporaryDirectory() as scratch:
        encoder = model.encoder
        if not model.pretrained:  # from here on, the twin is a local encoder like any other
            from cgassets.encoders.untrained import write_untrained_twin

            encoder = Path(scratch)
            write_untrained_twin(folder_with_tokenizer(model.encoder, model.revision), encoder)
        pinned = pin(encoder, model.revision)
        if isinstance(encoder, Path):
            context.keep_copies(encoder / file for file in pinned["file"])
    folder = context.files[0].parent if context.files else locate(pinned)
    context.check("hashes", altered_file(folder, pinned), encoder_files=len(pinned))
    return {tables.CHECKPOINTS: pinned.assign(model=context.name)}


def tokens(context: StepContext) -> Outputs:
    """One row per window: the token ids that the encoder reads, none unknown and none cut off."""
    from cgassets.encoders.codons import CODON, trim_to_frame
    from cgassets.steps import invariants

    model = context.config.model
    sequences = context.read_input(model.input)
    skipped = None
    if model.stride == CODON and context.task.step.on_budget:  # its stretch starts at any base
        starts = context.read(tables.BUDGET_REGIONS).query("input == 'cds'").set_index("gene_id")
        skipped = -starts["start"] % CODON
        sequences = trim_to_frame(sequences, skipped)
    windows, table, faults = _tokenize(context, sequences)
    context.check(
        "window_coverage", invariants.covers_every_base(windows, sequences), windows=len(windows)
    )
    examined = {"windows": len(table), "tokens": int(table["ids"].map(len).sum())}
    for name in TOKEN_CHECKS:
        context.check(name, next(iter(faults.get(name, {}).values()), None), **examined)
    if skipped is not None:  # count from the start of the stretch again
        shift = table["gene_id"].map(skipped)
        table[["start", "stop"]] = table[["start", "stop"]].add(shift, axis=0)
    # `windows` has one cut for each limit, so cuts in frame or of two limits are in `tokens` alone.
    is_plain = model.stride != CODON and windows["max_length"].nunique() == 1
    own_windows = windows[(windows["max_length"] != context.config.usual_window) & is_plain]
    return {tables.TOKENS: table.assign(**_owner(context)), tables.WINDOWS: own_windows}


def embeddings(context: StepContext) -> Outputs:
    """One row per gene and layer: the frozen encoder's mean vector, shared by all folds."""
    vectors = embed_tokens(context, context.read(tables.TOKENS))
    return {tables.EMBEDDINGS: vectors.assign(**_owner(context))}


def masked_positions(context: StepContext) -> Outputs:
    """One row per position of the wild type: what the encoder makes of it when it is masked."""
    from cgassets.encoders.device import Device
    from cgassets.encoders.frozen import release_frozen_network
    from cgassets.encoders.masked import cached_table, mask_each_position
    from cgassets.encoders.tokens import Tokenizer
    from cgassets.models.letters import BASES, RESIDUES

    model, wild_type = context.config.model, context.read(tables.WILD_TYPE)["sequence"][0]
    tokenizer = Tokenizer(verified_folder(context), model.stride)
    tokenizer.require_alphabet(model.input)
    # The passes are few, and the odds are small differences, so "auto" takes the finer precision.
    device = Device.choose(
        model.device, "float32" if model.precision == "auto" else model.precision
    )
    letters = RESIDUES if model.input == "protein" else BASES
    files = sorted(context.read(tables.CHECKPOINTS)["sha256"])
    identity = [MASKING_VERSION, device.precision, wild_type, model.window, model.stride, *files]
    release_frozen_network()
    rows = cached_table(
        context.home.embedding_cache(json_sha256(identity)) / "masked_positions.parquet",
        lambda: mask_each_position(
            wild_type, letters, tokenizer, device, model.window, context.progress
        ),
    )
    if context.config.needs_head and rows["log_probabilities"].isna().all():
        raise InputError(
            f"{context.name}: zero_shot needs an encoder with a token for each letter and with its "
            "masked language head, such as ESM-2. Use another encoder, or remove this model."
        )
    return {tables.MASKED_POSITIONS: rows.assign(model=context.name)}


def readable_tokens(context: StepContext, sequences: pd.DataFrame) -> pd.DataFrame:
    """Return `tokens` of the genes that the encoder reads whole, so that an odd one stops none."""
    if sequences.empty:
        return sequences
    _, table, faults = _tokenize(context, sequences)
    return table[~table["gene_id"].isin([gene for genes in faults.values() for gene in genes])]


def embed_tokens(context: StepContext, tokens: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `embeddings` for these rows of `tokens`."""
    from cgassets.encoders.batches import windows_by_gene
    from cgassets.encoders.frozen import embed, layer_numbers

    device, folder = model_device(context, tables.EMBEDDINGS), verified_folder(context)
    layers = layer_numbers(folder, context.config.model.layers)
    files = sorted(context.read(tables.CHECKPOINTS)["sha256"])
    identity = json_sha256([EMBEDDINGS_VERSION, device.precision, layers, *files])
    context.notes |= {"device": device.name, "precision": device.precision}
    cache = context.home.embedding_cache(identity)
    return embed(windows_by_gene(tokens), folder, device, cache, layers, context.progress)


def verified_folder(context: StepContext) -> Path:
    """Return the folder of the model's encoder, once its files have their pinned hashes."""
    from cgassets.encoders.checkpoint import altered_file, locate

    pinned, copies = context.read(tables.CHECKPOINTS), context.kept_copies(tables.CHECKPOINTS)
    folder = copies[0].parent if copies else locate(pinned)
    context.check("hashes", altered_file(folder, pinned), encoder_files=len(pinned))
    return folder


def model_device(context: StepContext, recorded_in: tables.Table) -> Device:
    """Return this machine's device, in the precision that the model has used from the start.

    The first step to resolve "auto" follows the model's stored rows of `recorded_in`, if there are
    any. It leaves a note beside the receipts, which all later steps follow.
    """
    from cgassets.encoders.device import Device

    model = context.config.model
    device = Device.choose(model.device, model.precision)
    if model.precision != "auto":
        return device
    config, stored = context.earlier_rows(recorded_in)
    # A change to any of this outdates all of the model's results, so it may then choose anew.
    identity = json_sha256([config, sorted(context.read(tables.CHECKPOINTS)["sha256"])])
    note = context.home.precision_note(context.study_name, context.name, identity)
    with context.home.lock(f"{context.study_name}.precision"):
        if not note.exists():
            # A row has none of the two if the name was that of another kind of model.
            used = (str(row["precision"]) for row in stored if row["precision"] in PRECISIONS)
            write_text(note, next(used, device.precision))
        return Device(device.kind, note.read_text(encoding="utf-8"))


def _tokenize(
    context: StepContext, sequences: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, dict[str, str]]]:
    """Return the windows, their tokens, and what the tokenization checks find wrong."""
    import pandas as pd

    from cgassets.encoders.codons import CODON, cut_codon_windows
    from cgassets.encoders.tokens import Tokenizer
    from cgassets.sequences.windows import cut_windows, window_texts

    model = context.config.model
    tokenizer = Tokenizer(verified_folder(context), model.stride)
    tokenizer.require_alphabet(model.input)
    cut = cut_codon_windows if model.stride == CODON else cut_windows

    def tokenized(some: pd.DataFrame, limit: int) -> pd.DataFrame:
        windows = cut(some, model.input, limit)
        texts = window_texts(windows, some)
        return windows.join(tokenizer.encode(texts)).assign(text=texts)

    rows = tokenized(sequences, model.window or tokenizer.longest_window)
    # Ambiguous bases break up a token of several letters. Such a gene alone gets shorter windows.
    overfull = set(rows.loc[rows["ids"].map(len) > tokenizer.positions, "gene_id"])
    if overfull and not model.window:
        shorter = tokenized(sequences[sequences["gene_id"].isin(overfull)], tokenizer.sure_window)
        rows = pd.concat([rows[~rows["gene_id"].isin(overfull)], shorter], ignore_index=True)
    windows = rows.drop(columns=["ids", "real_start", "real_stop", "text"])
    table = rows.drop(columns=["input", "max_length", "text"])
    return windows, table, tokenizer.faults(table, list(rows["text"]))


def _owner(context: StepContext) -> dict[str, str]:
    return {"model": context.name, "subset": "budget" if context.task.step.on_budget else "all"}
