"""Compares the cases of cases.tsv, and prints the tables of docs/reference/accuracy-tables.md."""

import shutil
import subprocess
from pathlib import Path

from . import real
from .boards import ROOT, Board
from .model import machine_options

SOURCES = ROOT / "tests/linux"
# In simulated seconds. It ends a boot that hangs.
LONGEST_BOOT = 300


def boot(pmusim: Path, board: Board, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    files = shutil.copytree(pmusim.parent / "workloads" / board.instruction_set, folder / "files")
    rows = (SOURCES / "cases.tsv").read_text().splitlines(keepends=True)
    (files / "cases.tsv").write_text("".join(row for row in rows if not row.startswith("#")))
    real.boot(pmusim, board, files, SOURCES / "fixed.sh", LONGEST_BOOT, 1, folder / "real.log")


def run_model(pmusim: Path, board: Board, hz: int, files: Path) -> str:
    """Returns what fixed.sh prints for the cases."""

    def output_of(*command: str | Path) -> str:
        done = subprocess.run(
            command,
            cwd=files,
            input="",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        if done.returncode != 0:
            raise real.ComparisonError(f"{Path(command[0]).name} {command[1]} failed: {done.stdout}")
        return done.stdout

    log = ""
    for row in (files / "cases.tsv").read_text().splitlines():
        name, runs, rate_limit, command = row.split("\t")
        tool, *arguments = command.split()
        for seed in range(1, int(runs) + 1):
            machine = machine_options(board, hz, int(rate_limit), seed)
            log += f"== {name}\n"
            if tool == "stat":
                log += output_of(pmusim, tool, *machine, "-x", ";", *arguments)
            else:
                log += output_of(pmusim, tool, *machine, "-N", *arguments) + output_of(
                    "perf", "report", "--stats", "-i", "perf.data"
                )
    return log


def compare(pmusim: Path, board: Board, folder: Path) -> tuple[str, bool]:
    """Returns the tables, and whether every figure is in its range."""
    real_log, model_log = folder / "real.log", folder / "model.log"
    if not real_log.exists():
        raise real.ComparisonError(f"{board.name} has not been booted yet; leave out --no-boot")
    model_log.write_text(run_model(pmusim, board, real.kernel_hz(real_log.read_text()), folder / "files"))
    variables = ["-v", f"board={board.name}", "-v", f"architecture={board.architecture}"]
    command: list[str | Path] = ["awk", *variables, "-f", SOURCES / "tables.awk", real_log, model_log]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    return done.stdout.rstrip("\n"), done.returncode == 0
