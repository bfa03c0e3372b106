"""What each constructor parameter may be. A name means the same in every estimator."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from cutplane.messages import Message, Setting
from cutplane.region.pruning.modes import MODES
from cutplane.schema.curves import MOST_PIECES
from cutplane.solver.reduced import QP_SOLVERS
from cutplane.solver.svm.kernels import KERNELS

SMALLEST_C = 1e-30  # products of C and the data must stay far from overflow
LARGEST_C = 1e30


class Rule(NamedTuple):
    """A test, and the words for what passes it."""

    allows: Callable[[Any], bool]
    words: str

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(lambda value: self.allows(value) or other.allows(value), f"{self.words} or {other.words}")


def one_of(*choices: str | None) -> Rule:
    """One of these strings, or None if it is listed."""
    words = ", ".join(map(repr, choices))
    return Rule(lambda v: isinstance(v, str | None) and v in choices, f"one of {words}" if choices[1:] else words)


def number(words: str, allows: Callable[[Any], bool], kind: type = Real) -> Rule:
    """A number that passes a test. True and False are not numbers here."""
    return Rule(lambda value: isinstance(value, kind) and not isinstance(value, bool) and allows(value), words)


def list_of(rule: Rule) -> Rule:
    """A list, tuple, range or vector of at least one such value."""

    def allows(values: Any) -> bool:
        listed = isinstance(values, list | tuple | range) or getattr(values, "ndim", 0) == 1
        return listed and len(values) > 0 and all(map(rule.allows, values))

    return Rule(allows, f"a list, each entry {rule.words}")


NONE = one_of(None)
FLAG = Rule(lambda value: isinstance(value, bool | np.bool_), "True or False")
SIZE = number("a finite number from 0 up", lambda value: 0 <= value < np.inf)
COUNT = number("a whole number from 1 up", lambda value: value >= 1, Integral)
COST = number(f"a positive number from {SMALLEST_C:g} to {LARGEST_C:g}", lambda C: SMALLEST_C <= C <= LARGEST_C)

RULES = {
    "C": COST | number("inf", lambda value: value == np.inf),
    "kernel": one_of(*KERNELS),
    "gamma": one_of("scale", "auto") | COST,
    "degree": COUNT,
    "coef0": SIZE,  # a negative one would make the QP non-convex
    "epsilon": SIZE,
    "budget": NONE | SIZE,
    "multi_class": one_of("ovo", "ova", "ovr"),
    "n_components": COUNT,
    "max_facet_features": NONE | COUNT,
    "n_terms": COUNT,
    "n_pieces": number(f"a whole number from 1 to {MOST_PIECES}", lambda value: 1 <= value <= MOST_PIECES, Integral),
    "n_facets": NONE | COUNT,
    "init": one_of("nearest", "anneal", "kmeans", "greedy"),
    "qp_solver": one_of(*QP_SOLVERS),
    "working_set": FLAG,
    "prune": one_of(*MODES),
    "tol": number("a number between 0 and 1", lambda value: 0 < value < 1),
    "max_iter": COUNT,
    "time_limit": NONE | number("a positive number of seconds", lambda value: value > 0),
    "class_weight": one_of(None, "balanced") | Rule(lambda value: isinstance(value, dict), "a dict by label"),
    "warm_start": FLAG,
    "standardize": FLAG | one_of("auto"),
    "categorical_features": one_of("from_dtype", None)
    | Rule(lambda value: np.ndim(value) == 1, "a list of names or of positions"),
    "verbose": FLAG | number("a whole number", lambda value: value >= 0, Integral),
}


def check_parameters(parameters: dict[str, Any], rules: dict[str, Rule]) -> None:
    """Raise for the first value that its rule does not allow."""
    for name, value in parameters.items():
        if name in rules and not rules[name].allows(value):
            raise ValueError(Message(Setting(name), f" must be {rules[name].words}; got {value!r}."))


def draw_seed(random_state: Any) -> int:
    """From scikit-learn's ``random_state``."""
    return int(check_random_state(random_state).randint(2**31))
