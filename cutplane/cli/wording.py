"""The library's messages, with a flag in place of each Python argument."""

import shlex

from cutplane.messages import Message, Setting

FLAGS = {
    "C": "-C",
    "inner": "--inner",
    "n_facets": "--facets",
    "n_terms": "--terms",
    "max_facet_features": "--max-facet-features",
    "monotonic_cst": "--increasing, --decreasing",
    "class_weight": "--class-weight",
    "dtype": "--dtype",
    "name": "--name",
    "scale": "--scale",
    "clip": "--clip COL LOW HIGH",
}


def as_flag(setting: Setting) -> str | None:
    """Such as ``--dtype float``. No flag takes None."""
    if setting.name not in FLAGS or setting.value is None:
        return None
    flag = FLAGS[setting.name]
    if isinstance(setting.value, dict):
        return " ".join(f"{flag} {shlex.quote(name)} {value:g}" for name, value in setting.value.items())
    return flag if setting.value is ... else f"{flag} {setting.value}"


def in_flags(problem: BaseException | str) -> str:
    """The text of an error or a warning, which is never empty."""
    if isinstance(problem, str):
        return problem
    if isinstance(problem, OSError) and problem.filename:
        return f"{problem.filename}: {problem.strerror}"
    for text in (str(problem), *problem.args):  # an error's own __str__ may give a Message too
        if isinstance(text, Message):
            return text.worded(as_flag)
    if isinstance(problem, MemoryError):
        return f"Out of memory. Use fewer rows or columns. {problem}".strip()
    return str(problem).strip() or f"{type(problem).__name__}, with no cause given."
