"""The library's messages, with a flag in place of each Python argument."""

import shlex

from cutplane.messages import Message, Setting, text_of

RENAMED = {
    "C": "-C",
    "n_facets": "--facets",
    "n_pieces": "--pieces",
    "n_terms": "--terms",
    "categorical_features": "--category",
    "keep_features": "--keep-feature",
    "monotonic_cst": "--increasing, --decreasing",
    "clip": "--clip COL LOW HIGH",
}
WITHOUT_FLAG = {"max_iter", "tol", "qp_solver", "scoring", "standardize", "prune", "working_set"}


def flag_of(name: str) -> str:
    """For an argument in Python."""
    return RENAMED.get(name, f"--{name.replace('_', '-')}")


def as_flag(setting: Setting) -> str | None:
    """Such as ``--dtype float``. No flag takes None."""
    name, value, _ = setting
    if name in WITHOUT_FLAG or value is None:
        return None
    flag = flag_of(name)
    if isinstance(value, dict):
        return " ".join(f"{flag} {shlex.quote(key)} {each:g}" for key, each in value.items())
    if value is ... or (value is True and name != "inner"):
        return flag
    return " ".join(f"{flag} {shlex.quote(str(each))}" for each in (value if isinstance(value, list) else [value]))


def in_flags(problem: BaseException | str) -> str:
    """The text of an error or a warning, which is never empty."""
    if isinstance(problem, str):
        return problem
    if isinstance(problem, OSError) and problem.filename:
        return f"{problem.filename}: {problem.strerror}"
    text = text_of(problem)
    if isinstance(text, Message):
        return text.worded(as_flag)
    if isinstance(problem, MemoryError):
        return f"Out of memory. Use fewer rows or columns. {problem}".strip()
    return str(problem).strip() or f"{type(problem).__name__}, with no cause given."
