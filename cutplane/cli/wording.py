"""The library's messages name Python arguments. These are the same in the command line's terms."""

import re

from cutplane.region.geometry.shape import GIVE_A_BOX

TRANSLATIONS = {
    r"class_weight='balanced'": "--class-weight balanced",
    r",? or try PolytopeSolverCV with scoring='balanced_accuracy'": "",
    r"(Raise \w+|Try another qp_solver), lower C, or scale the features": "Lower -C",
    r"Stopped at max_iter=(\d+)": r"Stopped after \1 rounds",
    r" \(tol [-+.e\d]+\)": "",
    r"Put a StandardScaler in front": "Look for extreme values",
    r"\b(a larger|a finite) C\b": r"\1 -C",
    r"^C=inf\b": "-C inf",
    r"^C must\b": "-C must",
    r"^n_facets\b": "--facets",
    r"^n_terms\b": "--terms",
    r"^max_facet_features\b": "--max-facet-features",
    r"must be None or ": "must be ",
    r"Lower it, or use None": "Lower it",
    r"Lower n_(facets|terms)": r"Lower --\1",
    r"With monotonic_cst or max_facet_features": "With --increasing, --decreasing or --max-facet-features",
    r"Reduce them, as with PCA, or use PolytopeSolver": "Use --facets instead",
    r"([Uu]se) dtype='(\w+)'": r"\1 --dtype \2",
    r"(Raise|Lower) scale\b": r"\1 --scale",
    r"^scale (must|is for)\b": r"--scale \1",
    r"^name must be a C": "--name must be a C",
    re.escape(GIVE_A_BOX): "Give each its own --clip COL LOW HIGH.",
}


def in_flags(message: str) -> str:
    """With each argument replaced by its flag."""
    for pattern, words in TRANSLATIONS.items():
        message = re.sub(pattern, words, message)
    return message
