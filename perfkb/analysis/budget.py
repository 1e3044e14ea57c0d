"""A search budget that counts work, not time, so that every machine gives the same answer."""

CELLS_PER_SECOND = 8e8
_CELLS_PER_STEP = 30_000


class Budget:
    """`seconds` are nominal: about what the work takes on one core."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds

    def spend(self, cells: float) -> None:
        """Charge one step of a search that passed over so many array cells."""
        self.seconds -= (cells + _CELLS_PER_STEP) / CELLS_PER_SECOND

    @property
    def is_spent(self) -> bool:
        return self.seconds <= 0
