"""Draws cases from a seed."""

from ..boards import Board
from ..case import Case
from .calls import calls_case
from .choices import Chooser
from .commands import record_case, stat_case


def generate(board: Board, seed: int, count: int) -> list[Case]:
    """Each case has a random stream of its own, so it is the same whatever `count` is."""
    sorts = (stat_case, record_case, calls_case)
    return [
        sorts[(number - 1) % len(sorts)](Chooser(f"{seed} {board.name} {number}"), board, number)
        for number in range(1, count + 1)
    ]
