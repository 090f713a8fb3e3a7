"""Which baselines a study gets."""

from collections.abc import Collection

from cgassets.config.fields import REGION_INPUTS, Input, identifier
from cgassets.kinds.base import ModelKind
from cgassets.kinds.best_hit import BestHit
from cgassets.kinds.kmer import Kmer
from cgassets.kinds.length import Length
from cgassets.kinds.prior import Prior
from cgassets.kinds.strong import Blend, GappedKmer, Kernel, OneHot, Trees
from cgassets.kinds.variants import KernelOnMutations, MutationEffects, TreesOnMutations


def baselines(
    inputs: list[Input],
    *,
    aligned: bool,
    strong: bool,
    taken: Collection[str] = (),
    mutated: Input | None = None,
) -> dict[str, ModelKind]:
    """Return the cheap models for a study's inputs, of which the first is its main one.

    A strong baseline whose name is `taken` by a model of the user's gets the suffix `_baseline`.
    In a study of variants, those of the input `mutated` read the mutations.
    """

    def free(name: str) -> str:
        return f"{name}_baseline" if name in map(identifier, taken) else name

    models: dict[str, ModelKind] = {"prior": Prior()}
    blended: dict[str, list[str]] = {}
    for input in inputs:
        suffix = "" if input == inputs[0] else f"_{input}"
        own = {name + suffix: model for name, model in _simple(input).items()}
        if input == mutated:
            own.pop(f"length{suffix}", None)  # variants have one length
        if strong:
            chosen = _strong_for_variants(input) if input == mutated else _strong(input)
            own |= {free(model.kind + suffix): model for model in chosen}
        models |= own
        # Regions have folds of their own, and a stack needs its models in the same folds.
        blended.setdefault(f"blend{suffix}" if input in REGION_INPUTS else "blend", []).extend(own)
    if aligned:
        models["best_hit"] = BestHit()
        blended["blend"].append("best_hit")
    if strong:
        models |= {free(name): Blend(models=tuple(members)) for name, members in blended.items()}
    return models


def _simple(input: Input) -> dict[str, ModelKind]:
    """Return the paper's linear baselines of one input."""
    if input == "protein":
        composition = Kmer(kind="kmer", k=1, input=input)
        return {"length": Length(kind="length", input=input), "aa_composition": composition}
    kmers = {f"kmer{k}": Kmer(kind="kmer", k=k, input=input) for k in (3, 6)}
    return {"length_gc": Length(kind="length_gc", input=input), **kmers}


def _strong_for_variants(input: Input) -> list[ModelKind]:
    """Return the strong baselines of variants of one sequence."""
    second = KernelOnMutations if input == "protein" else GappedKmer
    return [kind(input=input) for kind in (OneHot, second, TreesOnMutations, MutationEffects)]


def _strong(input: Input) -> list[ModelKind]:
    """Return the strong baselines of one input. Gapped words serve DNA that codes for nothing."""
    third = Kernel if input in ("protein", "cds") else GappedKmer
    return [OneHot(input=input), third(input=input), Trees(input=input)]
