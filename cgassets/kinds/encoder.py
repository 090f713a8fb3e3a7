"""What the kinds share that run a pretrained encoder."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import (
    Field,
    PlainValidator,
    ValidationInfo,
)

from cgassets import tables
from cgassets.config.encoder_files import PRESETS
from cgassets.config.fields import (
    HASHED_IF_CHANGED,
    NOT_HASHED,
    beside_study,
)
from cgassets.core.errors import InputError
from cgassets.kinds.base import Query, SequenceModel
from cgassets.kinds.encoding import (
    MASKING_VERSION,
    TOKEN_CHECKS,
    checkpoints,
    masked_positions,
    tokens,
)
from cgassets.steps.step import WILD_TYPE_READS, Config, Reads, Step, main_tables, sequence_table

if TYPE_CHECKING:
    from cgassets.kinds.base import StudyView


HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def _encoder(value: Any, info: ValidationInfo) -> Path | str:
    if not isinstance(value, str | Path) or not value:
        raise ValueError("should be a preset, a Hub id or a folder, in quotes")
    folder = beside_study(value, info)
    remote = isinstance(value, str) and (value in PRESETS or HUB_ID.fullmatch(value))
    return value if remote and not folder.is_dir() else folder


class EncoderModel(SequenceModel):
    """A model with the steps `checkpoints` and `tokens` before its own."""

    encoder: Annotated[Path | str, PlainValidator(_encoder)]
    """A folder, the preset `dnabert6`, or a Hub id such as `facebook/esm2_t6_8M_UR50D`."""
    revision: str | None = None
    """A Hub branch, tag or commit. Whichever commit it means at the first run is recorded."""
    pretrained: Annotated[bool, HASHED_IF_CHANGED] = True
    """If false, the same architecture has random weights, which shows what pretraining adds."""
    window: int | None = Field(default=None, ge=16)
    """Longest window, in bases or residues. The default is what the encoder surely holds."""
    stride: Annotated[Literal[1, 3] | None, HASHED_IF_CHANGED] = None
    """Needed for a vocabulary of 3-mers: 3 if they are codons, 1 if they overlap."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """`auto` is bfloat16 where the hardware that first runs the model has it, and stays so."""
    device: Annotated[Literal["auto", "cpu", "cuda", "mps"], NOT_HASHED] = "auto"
    """`auto` is the first that exists of CUDA, Apple MPS and the CPU."""
    upstream_keys: ClassVar[tuple[str, ...]] = ("encoder", "revision", "pretrained", "stride")
    scoring_keys: ClassVar[tuple[str, ...]] = ("stride",)

    @property
    def has_random_weights(self) -> bool:
        return not self.pretrained

    def require_suitable(self, name: str) -> None:
        """Raise an InputError if the encoder cannot read the model's input at its stride."""
        from cgassets.encoders.checkpoint import folder_with_tokenizer
        from cgassets.encoders.loading import read_tokenizer
        from cgassets.encoders.tokens import Tokenizer

        try:
            read_tokenizer(folder := folder_with_tokenizer(self.encoder, self.revision))
        except InputError:  # it cannot be had: its own steps say so, and the other models still run
            return
        try:
            Tokenizer(folder, self.stride).require_alphabet(self.input)
        except InputError as error:
            cause = str(error).replace(str(folder), str(self.encoder))
            raise InputError(f"Nothing was run, because of the model {name}. {cause}") from error

    def checkpoints_step(self, name: str) -> Step:
        """Return the step that pins the encoder's files."""
        return Step(
            (tables.CHECKPOINTS,),
            body=checkpoints,
            version=2,
            group="encoders",
            config=Config(model=self.only("encoder", "revision", "pretrained")),
            model=name,
        )

    def masking_step(self, name: str, *, needs_head: bool) -> Step:
        """Return the step that runs the encoder on each position of a wild type."""
        keys = self.only("input", "window", "stride", "precision")
        return Step(
            (tables.MASKED_POSITIONS,),
            body=masked_positions,
            version=MASKING_VERSION,
            group="encoders",
            reads=main_tables(tables.CHECKPOINTS, model=name) + WILD_TYPE_READS,
            config=Config(model=keys, needs_head=needs_head),
            model=name,
            uses_accelerator=True,
        )

    def masking_reads(self, name: str) -> Reads:
        """Return the wild type, and what `masking_step` made of it."""
        return main_tables(tables.MASKED_POSITIONS, model=name) + WILD_TYPE_READS

    def steps(self, name: str, study: StudyView, *, on_budget: bool) -> Iterator[Step]:
        if not on_budget:
            yield self.checkpoints_step(name)
        sequences = main_tables(sequence_table(self.input, on_budget=on_budget))
        yield Step(
            (tables.TOKENS,) if on_budget else (tables.TOKENS, tables.WINDOWS),
            body=tokens,
            version=4,
            group="encoders",
            reads=main_tables(tables.CHECKPOINTS, model=name) + sequences,
            config=Config(
                model=self.only("input", "window", "stride"),
                usual_window=study.windows.limit(self.input),
            ),
            own_checks=("window_coverage", *TOKEN_CHECKS),
            model=name,
            on_budget=on_budget,
        )

    def reads(self, name: str, study: StudyView, *, on_budget: bool, final: bool) -> Reads:
        windows = main_tables(tables.TOKENS, model=name, on_budget=on_budget)
        return main_tables(tables.CHECKPOINTS, model=name) + windows

    def scoring_reads(self, name: str, study: StudyView) -> Reads:
        return main_tables(tables.CHECKPOINTS, model=name)

    def origin(self, name: str, query: Query) -> str:
        """Return the start of its description: which encoder it is, and what it reads."""
        pinned = query(f"FROM checkpoints WHERE model = '{name}' AND repository IS NOT NULL")
        hub = (f"{row.repository} at commit {row.revision}" for row in pinned.itertuples())
        if self.has_random_weights:
            named = self.encoder if isinstance(self.encoder, str) else "a local encoder"
            return f"the architecture of {named} with random weights (input: {self.input})"
        return f"{next(hub, 'a local encoder')} (input: {self.input})"
