"""What is predicted, and what each model is, for a reader who did not set the study up."""

from cgassets.report.evidence import CANCER_ROLES, Evidence, listed

ENCODER_USES = {
    "frozen": "left as it is, with a simple predictor fitted to its output",
    "finetuned": "trained further on these labels",
}


def task(evidence: Evidence) -> str:
    """Return what is predicted, for which genes, and how to read a score."""
    wording, nouns = evidence.wording, f"{evidence.noun}s"
    what = " ".join(evidence.reading[:2])
    if not what:
        rows = f"{len(evidence.labels):,} {nouns}"
        what = f"Predicting the {evidence.quantity} of {rows}: {evidence.make_up}."
    elif set(evidence.target.classes) == CANCER_ROLES.keys():
        what += f" These are {listed(CANCER_ROLES.values())}."
    meaning = f"how well a model puts {nouns} that it was not trained on in the right order"
    if evidence.target.classes:
        meaning = f"the share of unseen {nouns} that is called rightly, averaged over the classes"
    guess = wording.say(evidence.chance)
    return f"{what} The score is the {wording.name}: {meaning}. Guessing scores {guess}."


def explained(evidence: Evidence, name: str) -> str:
    """Return what a model is, in fewer and plainer words than the methods use."""
    model = evidence.study.all_models[name]
    keys = model.hashed()
    if use := ENCODER_USES.get(keys["kind"]):
        named = f" {keys['encoder']}" if isinstance(keys["encoder"], str) else ""
        if model.has_random_weights:
            return f"the language model{named} with random weights, {use}"
        return f"the pretrained language model{named}, {use}"
    if keys["kind"] == "stack":
        members = ["the baselines" if member == "blend" else member for member in model.builds_on]
        return f"a weighted sum of the predictions of {listed(members)}"
    description = model.describe(name, evidence.query)
    return (
        evidence.reworded(description) if name in evidence.study.built_in_baselines else description
    )
