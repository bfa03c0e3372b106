"""A file beside the log, which notes each call as it starts. It is left behind only if the process dies."""

from collections import Counter
from pathlib import Path

import numpy as np

from cutplane.arrays import Floats

SUFFIX = ".started"


class Starts:
    """Each line has the failures that a point had had, and then the point, with its features in alphabetical order."""

    def __init__(self, log: Path, names: tuple[str, ...]) -> None:
        self._path = log.with_name(log.name + SUFFIX)
        self._order = np.argsort(names)

    def add(self, point: Floats, failures: int) -> None:
        """Before its call."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a", encoding="ascii") as file:
            print(failures, *point[self._order].tolist(), file=file)

    def unfinished(self, logged: Counter[bytes]) -> list[Floats]:
        """The points whose last call has no line in the log, given the lines that each point has there."""
        text = self._path.read_text(encoding="ascii") if self._path.exists() else ""
        lines = text.split("\n")[:-1]  # the last is empty, or was cut short
        points = {}
        for failures, *values in map(str.split, lines):
            point = np.array(values, dtype=np.float64)[np.argsort(self._order)]
            if logged[point.tobytes()] == int(failures):
                points[point.tobytes()] = point
        return list(points.values())

    def clear(self) -> None:
        """Once no call is under way."""
        self._path.unlink(missing_ok=True)
