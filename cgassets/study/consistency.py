"""What can be wrong with a study whose sections are each valid."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from cgassets.config.fields import REGION_INPUTS, identifier
from cgassets.folds.settings import BUILT_IN_SETTINGS, POSITION, PUBLISHED

if TYPE_CHECKING:
    from cgassets.study.study import Study


def faults(study: Study) -> Iterator[str]:
    """Yield each fault, as a sentence without its full stop."""
    if study.input not in (None, study.main_input):
        yield f"input is for labels that carry sequences, but [reference] gives {study.main_input}"
    present: set[str] = (
        {study.main_input} if study.main_input == "dna" else {study.main_input, "protein"}
    )
    if study.reference.kind in ("genome", "ensembl"):
        present.update(REGION_INPUTS)
    absent = [input for input in study.inputs if input not in present]
    if absent and absent[0] not in REGION_INPUTS:
        yield f'a model has input = "{absent[0]}", but the sequences are {study.main_input}'
    elif absent:
        yield (
            f'this reference has no sequences for input = "{absent[0]}". Promoters, genomic '
            'regions and the subsets that compare them need kind = "genome" or "ensembl"'
        )
    if study.reference.kind != "labels" and any(s.columns.sequence for s in study.labels):
        yield "columns.sequence is for labels that carry the sequences, so remove [reference]"
    if study.homology.prefilter and study.homology.aligner != "mmseqs2":
        yield 'homology.prefilter needs aligner = "mmseqs2"'
    yield from _faults_of_target(study)
    yield from _faults_of_arms(study)
    yield from _faults_of_variants(study)
    yield from _faults_of_models(study)
    for name in study.permutation.models or ():
        if name not in study.all_models or not study.all_models[name].traits.permutable:
            yield f'permutation.models: "{name}" is unknown, or of a kind that is not tested'
    for name in study.verdicts.models or ():
        if name not in study.own_models:
            known = ", ".join(study.own_models) or "there are none"
            yield f'verdicts.models: "{name}" is not one of your own models ({known})'
    if 0 < study.permutation.count < (least := math.ceil(1 / study.verdicts.alpha) - 1):
        yield f"permutation.count: a p-value of {study.verdicts.alpha} takes at least {least}"


def _faults_of_target(study: Study) -> Iterator[str]:
    if study.target == "number":
        for key in sorted({"classes", "positive", "negative"} & study.model_fields_set):
            yield f'{key} is for classes, so remove it or `target = "number"`'
        for source in (*study.labels, *(study.external.labels if study.external else ())):
            if source.format not in ("table", "fasta"):
                yield f'the format {source.format} gives classes, but the target is "number"'
    if study.negative and study.negative.lower() == study.positive.lower():
        yield "positive and negative name the same class"
    kept = [name.lower() for name in study.classes or ()]
    if len(set(kept)) < len(kept):
        yield "classes names one class twice"
    if len(kept) > 2 and study.negative:
        yield "negative is for two classes, but classes lists more"
    if len(kept) == 2 and not {study.positive.lower(), (study.negative or kept[0]).lower()} <= {
        *kept
    }:
        yield "positive and negative must be among classes"


def _faults_of_arms(study: Study) -> Iterator[str]:
    regions = study.regions
    for name in study.settings:
        if name in BUILT_IN_SETTINGS and name in study.groups:
            yield f"groups.{name}: a built-in setting has this name"
        if name not in BUILT_IN_SETTINGS and name not in study.groups:
            known = ", ".join(other for other in BUILT_IN_SETTINGS if other != PUBLISHED)
            yield f'splits.settings: "{name}" is not {known} or one of [groups]'
    if PUBLISHED in study.settings and not any(source.names_split for source in study.labels):
        yield "the setting published needs split or columns.split under [[labels]]"
    if study.splits.published_folds > 1 and PUBLISHED not in study.settings:
        yield "splits.published_folds needs columns.split under [[labels]]"
    if "domain" in study.settings and study.homology.edges:
        yield "the setting domain needs alignments, so remove edges under [homology]"
    if study.splits.path and study.splits.repeats > 1:
        yield "splits.path gives the folds of one repeat. Remove path or repeats"
    if (
        "budget" in study.subsets
        and regions.upstream + regions.downstream != regions.genomic_length
    ):
        yield "the subset budget needs upstream + downstream = genomic_length under [regions]"


def _faults_of_variants(study: Study) -> Iterator[str]:
    if not study.variants:
        if POSITION in study.settings:
            yield "the setting position needs `variants = true` at the top of the study"
        return
    for name in (name for name in ("grouped", "domain") if name in study.settings):
        yield f"splits.settings: variants are all homologs, so use position in place of {name}"
    if study.homology.edges:
        yield "variants are related by their mutated positions, so remove edges under [homology]"
    if study.subsets != ["all"] or set(study.inputs) & set(REGION_INPUTS):
        yield "a study of variants takes no subsets and no regions"


def _faults_of_models(study: Study) -> Iterator[str]:
    taken = set(map(identifier, study.built_in_baselines))
    for name in [*study.models, *study.estimators]:
        if identifier(name) in taken:
            yield f"models.{name}: a baseline or another model has this name"
        taken.add(identifier(name))
    for name, model in study.declared_models.items():
        yield from model.faults(name, study)
        if model.baseline and (judged := study.own_models.keys() & model.builds_on):
            yield f"models.{name}: it is a baseline, so {min(judged)} must be one too"
