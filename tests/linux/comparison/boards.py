"""The boards on which Debian's kernels boot, and the guest programs for them."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
GUESTS = ROOT / "tests/linux/guests"
CPUS = 2


@dataclass(frozen=True)
class Board:
    name: str
    architecture: str  # Debian's name for it
    instruction_set: str  # the folder of its built-in workloads
    compiler: str
    cycles_per_second: int
    has_mode_filter: bool
    has_long_counters: bool
    # This raw event counts cycles and leaves the cycle counter free.
    other_cycles_code: int


BOARDS = {
    board.name: board
    for board in (
        Board("vexpress-a9", "armhf", "arm32", "arm-linux-gnueabihf-gcc", 400_000_000, False, False, 0x11),
        Board("virt-a53", "arm64", "arm64", "aarch64-linux-gnu-gcc", 1_200_000_000, True, True, 0x1D),
    )
}


def compile_program(compiler: str, sources: list[str], program: Path, linking: str = "-static") -> None:
    flags = ["-std=gnu2x", "-O2", "-Wall", "-Wextra", "-Werror", "-pthread", *linking.split()]
    subprocess.run([compiler, *flags, "-o", program, *(GUESTS / source for source in sources)], check=True)


def build_steps(board: Board, folder: Path) -> None:
    compile_program(board.compiler, ["steps.c", "work_steps.c", "event_steps.c"], folder / "steps")


def build_record_counter(compiler: str, folder: Path) -> None:
    compile_program(compiler, ["count_records.c"], folder / "count-records")


def build_fork_server(board: Board, folder: Path) -> None:
    compile_program(board.compiler, ["fork_server.c"], folder / "fork-server.so", "-shared -fPIC")
