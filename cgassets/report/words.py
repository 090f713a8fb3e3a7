"""The plain words for a study's rows and models, which the terminal and the report share."""

import re
from collections.abc import Iterable, Mapping

from cgassets.study import Study

# The word itself, and not a part of a name or a quotation.
GENE = re.compile(r"""(?<![\w"“/.-])[Gg]ene(?=s?(?![\w"”/-]|\.\w))""")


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
