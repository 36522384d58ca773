"""Draws cases from a seed."""

from ..boards import Board
from ..case import Case
from .calls import calls_case
from .choices import Chooser
from .commands import record_case, stat_case
from .options import with_options


def draw(board: Board, seed: int, number: int) -> Case:
    sorts = (stat_case, record_case, calls_case)
    chooser = Chooser(f"{seed} {board.name} {number}")
    return with_options(chooser, board, sorts[(number - 1) % len(sorts)](chooser, board, number))


def generate(board: Board, seed: int, count: int) -> list[Case]:
    """Each case has a random stream of its own, so it is the same whatever `count` is."""
    return [draw(board, seed, number) for number in range(1, count + 1)]
