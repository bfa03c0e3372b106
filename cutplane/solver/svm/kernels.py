"""Kernels, their matrices and their factors."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Floats, Ints, chunks, row_dots
from cutplane.clock import Deadline
from cutplane.solver.core.rows import Rows
from cutplane.threads import in_parallel

KERNELS = ("linear", "poly", "rbf")
LARGEST_POLYNOMIAL = 1e12  # beside larger kernel values, a margin of 1 is lost in rounding
NEGLIGIBLE = 1e-12  # of a row's squared length in feature space
LEAST_VARIANCE = 1e-200  # below this the rows count as constant
LOWEST_EXPONENT = -500.0  # lower ones would lead to subnormal numbers, which are slow
FEWEST_PIVOTS = 32  # whatever the time limit


class Kernel(NamedTuple):
    """``x·x'``, ``(coef0 + gamma x·x')^degree`` or ``exp(-gamma ‖x - x'‖²)``, for rows less ``origin``."""

    name: str
    gamma: float
    degree: int
    coef0: float
    origin: Floats  # the data's centre wherever that changes no model, so that a large offset costs no precision

    @classmethod
    def of(cls, name: str, gamma: Any, degree: int, coef0: float, rows: Rows) -> "Kernel":
        """Resolve ``gamma`` as scikit-learn does, counting a row as often as its weight."""
        X = rows.X + (rows.centre - rows.centre.mean())
        if isinstance(gamma, str):
            mean = np.average(X.mean(axis=1), weights=rows.copies)
            variance = 1.0
            if gamma == "scale":
                by_row = ((X - mean) ** 2).mean(axis=1)
                variance = np.average(by_row, weights=rows.copies)
            gamma = 1 / (X.shape[1] * variance) if variance > LEAST_VARIANCE else 1.0
        if name != "poly":
            return cls(name, float(gamma), degree, coef0, rows.centre)
        X = rows.X + rows.centre
        digits = degree * np.log10(max(1.0, coef0 + gamma * row_dots(X, X).max()))
        if digits > np.log10(LARGEST_POLYNOMIAL):
            raise ValueError(
                f"The polynomial kernel reaches 1e{digits:.0f} on these rows, and the limit is {LARGEST_POLYNOMIAL:g}. "
                "It needs scaling: standardise the features, or lower gamma or degree."
            )
        return cls(name, float(gamma), degree, coef0, np.zeros(X.shape[1]))

    def points(self, rows: Rows) -> Floats:
        """The rows, as this kernel takes them."""
        return rows.X + (rows.centre - self.origin)

    def between(self, A: Floats, B: Floats) -> Floats:
        """The kernel of each row of A with each row of B."""
        if self.name == "rbf":  # the whole exponent as one matrix product
            gamma = self.gamma
            own_terms = -gamma * row_dots(A, A)
            left = np.column_stack([2 * gamma * A, own_terms, np.full(len(A), -gamma)])
            right = np.vstack([B.T, np.ones(len(B)), row_dots(B, B)])
            table = left @ right
            return np.exp(np.clip(table, LOWEST_EXPONENT, 0.0, out=table), out=table)
        table = A @ B.T
        return table if self.name == "linear" else self._power(table)

    def diagonal(self, X: Floats) -> Floats:
        """Each row's kernel with itself."""
        if self.name == "rbf":
            return np.ones(len(X))
        return row_dots(X, X) if self.name == "linear" else self._power(row_dots(X, X))

    def expand(self, X: Any, centres: Floats, coefficients: Floats, origin: Floats | float = 0.0) -> Floats:
        """``K(X - origin, centres) @ coefficients``, a chunk of rows at a time."""
        result = np.empty((X.shape[0], *coefficients.shape[1:]))
        direct = centres.T @ coefficients if self.name == "linear" else None

        def fill(rows: slice) -> None:
            part = (X[rows].toarray() if sp.issparse(X) else X[rows]) - origin
            result[rows] = self.between(part, centres) @ coefficients if direct is None else part @ direct

        row_entries = X.shape[1] + (len(centres) if direct is None else 0)
        in_parallel(fill, chunks(X.shape[0], row_entries))
        return result

    def factor(self, X: Floats, most: int, deadline: Deadline) -> tuple[Floats, Ints]:
        """Pivoted Cholesky: ``L`` with ``L @ L.T = K`` if ``most`` columns and the time suffice, and the pivots."""
        lengths = self.diagonal(X)
        left = lengths.copy()
        columns = np.empty((min(most, len(X)), len(X)))
        pivots = list[int]()
        while len(pivots) < len(columns):
            open_rows = left > NEGLIGIBLE * lengths
            if not open_rows.any():
                break
            pivot = int(np.where(open_rows, left, 0.0).argmax())
            rank = len(pivots)
            explained = columns[:rank, pivot] @ columns[:rank]
            column = self.between(X[[pivot]], X)[0] - explained
            columns[rank] = column / np.sqrt(left[pivot])
            left -= columns[rank] ** 2
            left[pivot] = 0.0
            pivots.append(pivot)
            if len(pivots) >= FEWEST_PIVOTS and not deadline.seconds_left:
                break
        return columns[: len(pivots)].T, np.array(pivots, dtype=np.int64)

    def _power(self, products: Floats) -> Floats:
        base = self.coef0 + self.gamma * products
        result = np.ones_like(base)
        for bit in f"{self.degree:b}":  # by squaring, which is many times faster than a general power
            result *= result
            if bit == "1":
                result *= base
        return result


class KernelMatrix:
    """Products with the training rows' kernel matrix. A row of it is computed when first needed."""

    def __init__(self, kernel: Kernel, X: Floats, stored_rows: int, most_rank: int) -> None:
        self.kernel = kernel
        self.X = X
        self.most_rank = most_rank  # of a factor that is worth an LP
        self.name = "every row, from the stored kernel matrix" if stored_rows else "every row, from the kernel"
        self._rows = np.empty((stored_rows, len(X)))
        self._known = np.zeros(stored_rows, dtype=bool)

    def times(self, rows: Ints, coefficients: Floats, at: Ints) -> Floats:
        """``K[at][:, rows] @ coefficients``."""
        if not len(self._rows):
            return self.kernel.expand(self.X.take(at, axis=0), self.X[rows], coefficients)
        missing = rows[~self._known[rows]]
        for part in chunks(len(missing), len(self.X)):
            new = missing[part]
            self._rows[new] = self.kernel.between(self.X[new], self.X)
        self._known[missing] = True
        one_row = [0, len(rows)]
        chosen = sp.csr_array((coefficients, rows, one_row), shape=(1, len(self.X)))
        return (chosen @ self._rows)[0, at]
