"""A rule for relatives that the package does not have: the same last five letters."""

import numpy as np

from cgassets.relatives.finders.base import Finder
from cgassets.relatives.links import links


class SameTail(Finder):
    def find(self, queries, targets, limit):
        asked, known = (np.array([text[-5:] for text in side]) for side in (queries, targets))
        query, target = np.nonzero(asked[:, None] == known)
        return links(query, target).assign(evalue=0.0, bits=20.0)
