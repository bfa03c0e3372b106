"""The text of an error or a warning, with its settings and remedies kept as data.

As a string it speaks of Python's arguments. Another front end words it for itself, by :meth:`Message.worded`.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self


class Setting(NamedTuple):
    """Something that a user can choose, by its name in Python, and perhaps with a value."""

    name: str
    value: Any = ...
    otherwise: str | None = None  # what to say in a front end that has no such setting


Naming = Callable[[Setting], str | None]  # a front end's words for a setting, or None if it has none
Phrase = Sequence[str | Setting]


class Remedies:
    """A sentence of alternatives. A front end leaves out those that need a setting which it lacks."""

    def __init__(self, *choices: Phrase) -> None:
        self.choices = choices


class Message(str):
    """Parts in order. Give it to any exception or warning as the only argument."""

    parts: tuple[str | Setting | Remedies, ...]

    def __new__(cls, *parts: str | Setting | Remedies) -> Self:
        message = super().__new__(cls, _worded(parts, in_python))
        message.parts = parts
        return message

    def worded(self, naming: Naming) -> str:
        """In the terms of another front end."""
        return _worded(self.parts, naming)

    def __reduce__(self) -> tuple[Any, ...]:
        return Message, self.parts


def text_of(problem: BaseException) -> str:
    """Its ``Message``, if it has one, and else its text. An error's own ``__str__`` may give one too."""
    return next((text for text in (*problem.args, str(problem)) if isinstance(text, Message)), str(problem))


def joined_by(separator: str, texts: Sequence[str]) -> Message:
    """As ``str.join``, which would lose the settings."""
    return Message(*[part for text in texts for part in (separator, text)][1:])


def in_python(setting: Setting) -> str:
    """Such as ``n_facets``, or ``dtype='float'``."""
    return setting.name if setting.value is ... else f"{setting.name}={setting.value!r}"


def _worded(parts: Sequence[str | Setting | Remedies], naming: Naming) -> str:
    words = []
    for part in parts:
        if isinstance(part, Remedies):
            words.append(_sentence(part, naming))
        elif isinstance(part, Setting):
            name = _named(part, naming)
            words.append(in_python(part) if name is None else name)
        else:
            words.append(part.worded(naming) if isinstance(part, Message) else part)
    return "".join(words)


def _named(setting: Setting, naming: Naming) -> str | None:
    return naming(setting) or setting.otherwise


def _sentence(remedies: Remedies, naming: Naming) -> str:
    """With the space that sets it off from the sentence before."""
    offered = []
    for choice in remedies.choices:
        if all(_named(part, naming) for part in choice if isinstance(part, Setting)):
            offered.append(_worded(choice, naming))
    if not offered:
        return ""
    *earlier, last = offered
    text = f"{', '.join(earlier)}, or {last}" if earlier else last
    return f" {text[0].upper()}{text[1:]}."
