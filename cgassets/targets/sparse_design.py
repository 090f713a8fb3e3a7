"""Standardized features that are mostly zeros, kept so that the solvers never touch a zero."""

from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse


class SparseDesign:
    """A sparse matrix minus a row of numbers, which is multiplied as a dense design is.

    Subtracting the means would fill in every zero, so each product subtracts them afterwards.
    """

    __array_ufunc__ = None  # so that numpy leaves `array @ design` to this class

    def __init__(self, matrix: sparse.csr_array, centre: NDArray[np.floating]) -> None:
        self._matrix, self._centre = matrix, centre
        self._transposed = matrix.T
        self.shape: tuple[int, int] = matrix.shape

    def __matmul__(self, weights: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(self._matrix @ weights - self._centre @ weights)

    def __rmatmul__(self, by_gene: NDArray[Any]) -> NDArray[Any]:
        sums = (self._transposed @ by_gene.T).T
        return np.asarray(sums - np.multiply.outer(by_gene.sum(axis=-1), self._centre))

    def astype(self, dtype: DTypeLike) -> Self:
        """Return it in another precision."""
        return type(self)(self._matrix.astype(dtype), self._centre.astype(dtype))

    def with_ones(self) -> Self:
        """Return it with one more column, which is 1 for every gene."""
        wider = sparse.hstack([self._matrix, sparse.csr_array((self.shape[0], 1))], "csr")
        return type(self)(wider, np.append(self._centre, -1))


type Design = NDArray[Any] | SparseDesign


def with_ones(design: Design) -> Design:
    """Return the design with one more column, which is 1 for every gene."""
    if isinstance(design, SparseDesign):
        return design.with_ones()
    return np.asarray(np.c_[design, np.ones(len(design))])
