"""A kind of model that the package does not have: how often one word occurs."""

from typing import Literal

import numpy as np

from cgassets.kinds.base import SequenceModel
from cgassets.kinds.linear import LinearModel
from cgassets.models.features import sequence_features
from cgassets.models.letters import Columns


class Motif(SequenceModel, LinearModel):
    kind: Literal["motif"]
    word: str

    def features(self, context, genes):
        return [sequence_features(self.sequences(context, genes), self.count)]

    def count(self, letters):
        counts = [[float(text.count(self.word))] for text in letters.sequences]
        return [Columns(np.array(counts), [self.word])]

    def describe(self, name, query):
        return f"a count of {self.word}"
