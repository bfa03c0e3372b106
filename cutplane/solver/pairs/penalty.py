"""The penalty of the augmented Lagrangian on the inner rows' capacities, round by round."""

FIRST = 0.8  # ρ·C; a high penalty carries the slacks to their places fastest
NEAR = 0.1  # within this gap it falls, since it makes the slacks jitter
FALL = 0.6
LOWEST = 0.08
STUCK = 0.8  # a gap that keeps this share
STUCK_ROUNDS = 8  # for so long is stuck
JUMP = 10.0
HIGHEST = 1e5  # the whole cycle of penalties fits within the loop's patience
BEYOND_ANY_GAP = 1.001


class Penalty:
    """Falls near the end. If the gap is stuck, it tries higher values in turn: the slacks may be crawling."""

    def __init__(self) -> None:
        self.value = FIRST
        self._odds: list[float] = []
        self._falling = True

    def adapt(self, gap: float) -> None:
        """Take in one more round's gap."""
        self._odds.append(gap / (BEYOND_ANY_GAP - gap))  # near 1, a small fall is much progress
        if len(self._odds) > STUCK_ROUNDS and self._odds[-1] > STUCK * self._odds[-1 - STUCK_ROUNDS]:
            self._odds = []
            self._falling = False
            self.value = self.value * JUMP if self.value < HIGHEST else LOWEST
        elif self._falling and gap < NEAR:
            self.value = max(LOWEST, self.value * FALL)
