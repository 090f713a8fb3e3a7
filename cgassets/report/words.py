"""The plain words for settings and models, which the terminal and the report share."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from cgassets.folds.settings import POSITION, PUBLISHED, setting_named
from cgassets.folds.settings.own_groups import OwnGroups
from cgassets.study import Study

# The word itself, and not a part of a name or a quotation.
GENE = re.compile(r"""(?<![\w"“/.-])[Gg]ene(?=s?(?![\w"”/-]|\.\w))""")


class SettingWords(NamedTuple):
    """How a setting is put to a reader who has not met it."""

    heading: str  # of a column or a legend
    clause: str  # ends a sentence on a score
    meaning: str  # a sentence or two for the report's key


SETTING_WORDS = {
    "stratified": SettingWords(
        "Random split",
        "on a random split",
        "Test genes are drawn at random, so a model can score by recognising their relatives.",
    ),
    "grouped": SettingWords(
        "Close relatives apart",
        "when close relatives are kept apart",
        "Genes that are alike over most of their length are never in both training and test. "
        "More distant relatives still can be.",
    ),
    "domain": SettingWords(
        "Relatives apart",
        "when no test gene has a relative in training",
        "No test gene has a relative in training, so this is the score to expect on a new family.",
    ),
    POSITION: SettingWords(
        "Positions apart",
        "when no mutated position is in both training and test",
        "No test variant shares a mutated position with a training variant, so this is the score "
        "to expect at a position that was never measured.",
    ),
    PUBLISHED: SettingWords(
        "Published split",
        "on the published split",
        "The training and test genes are those that came with the data, related or not.",
    ),
}


def setting_words(name: str) -> SettingWords:
    """Return the words for a setting.

    >>> setting_words("domain").heading, setting_words("operon").clause
    ('Relatives apart', 'when no operon group is in both training and test')
    """
    if name in SETTING_WORDS:
        return SETTING_WORDS[name]
    setting = setting_named(name)
    clause = setting.clause
    if isinstance(setting, OwnGroups):
        clause = f"when no {name} group is in both training and test"
    return SettingWords(f"Split by {name}", clause, f"The score {clause}.")


def reworded(text: str, noun: str) -> str:
    """Return a text about genes as one about peptides, variants or whatever `noun` is.

    >>> reworded('Genes lack "gene" or gene_id: 3 genes.', "peptide")
    'Peptides lack "gene" or gene_id: 3 peptides.'
    """
    return GENE.sub(lambda word: noun.capitalize() if word[0].istitle() else noun, text)


def model_label(study: Study, name: str) -> str:
    """Return what a reader sees a model called: its name, or what it adds to the baselines."""

    def spelled_out(model: str) -> str:
        if not (added := study.added_to_baselines(model)):
            return model
        others = [member for member in study.all_models[model].builds_on if member != added]
        return " + ".join([added, *(["baselines"] if others == ["blend"] else others)])

    label = spelled_out(name)
    is_unique = [*map(spelled_out, study.all_models)].count(label) == 1
    return label if is_unique else name


def telling_models(
    study: Study, scores: Mapping[tuple[str, str], float], rivals: Iterable[str], setting: str
) -> list[str]:
    """Return the few models that tell the story: the user's, then the baselines that matter.

    `scores` are by model and setting. A baseline matters if it is among `rivals`, is the best in
    some setting, was added by the user, or is best_hit, which shows what relatives give away.
    Within each part, the best in `setting` comes first.
    """
    scored = [name for name in study.all_models if any(name == model for model, _ in scores)]
    baselines = [name for name in scored if name in study.baselines]
    best = {
        max(baselines, key=lambda name: scores.get((name, where), -1))
        for where in {where for _, where in scores}
    }
    shown = {*best, *rivals, *study.declared_models, "best_hit"}
    if baselines == scored:  # there is no other story
        shown |= set(baselines) - {"prior"}
    return sorted(
        (name for name in scored if name in shown),
        key=lambda name: (name in study.baselines, -scores.get((name, setting), -1)),
    )
