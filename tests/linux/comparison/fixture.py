"""Keeps real answers in the repository, and checks the model against them without booting."""

import json
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

from .agreement import names_in
from .answers import Answer, check, describe
from .boards import ROOT, Board
from .case import Case
from .model import Model
from .real import ComparisonError

FOLDER = ROOT / "tests/linux/answers"


def write(board: Board, origin: dict[str, str | int], answers: list[Answer], adds: bool) -> None:
    """The first line says where the answers came from. Each other has a case and its figures, run by run.

    Answers that are added have such a line of their own, and their numbers go on from the earlier ones.
    """
    earlier = len(read(board)[1]) if adds else 0
    lines: list[object] = [origin]
    for answer in answers:
        figures = {name: [run.get(name) for run in answer.runs] for name in names_in(answer.runs)}
        case = replace(answer.case, number=earlier + answer.case.number)
        lines.append({"case": asdict(case), "figures": figures})
    with (FOLDER / f"{board.name}.jsonl").open("a" if adds else "w") as file:
        file.writelines(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)


def read(board: Board) -> tuple[int, list[Answer]]:
    """Also returns the kernel's HZ."""
    origin, *lines = map(json.loads, (FOLDER / f"{board.name}.jsonl").read_text().splitlines())
    answers = []
    for line in lines:
        if "case" not in line:
            if line["hz"] != origin["hz"]:
                raise ComparisonError(f"the answers of {board.name} come from kernels with different HZ")
            continue
        runs = [
            {name: value for name, value in zip(line["figures"], values) if value is not None}
            for values in zip(*line["figures"].values())
        ]
        answers.append(Answer(Case.from_json(line["case"]), runs))
    return origin["hz"], answers


def known_causes(board: Board) -> dict[int, str]:
    rows = (
        row.split("\t") for row in (FOLDER / "known.tsv").read_text().splitlines() if not row.startswith("#")
    )
    return {
        int(number): cause
        for name, numbers, cause in rows
        if name == board.name
        for number in numbers.split()
    }


def compare(pmusim: Path, board: Board) -> tuple[str, bool]:
    """Returns the report, and whether every case that disagrees is known to."""
    hz, answers = read(board)
    known = known_causes(board)
    with tempfile.TemporaryDirectory() as scratch:
        verdicts = check(Model(pmusim, board, hz, Path(scratch)), answers)
    lines = []
    unknown = 0
    for answer, verdict in zip(answers, verdicts):
        number = answer.case.number
        if verdict.differences and number not in known:
            unknown += 1
            lines.append(describe(board.name, answer.case, verdict))
        elif not verdict.differences and number in known:
            lines.append(f"{board.name} case {number} now agrees, and can be taken out of known.tsv")
    agreeing = sum(not verdict.differences for verdict in verdicts)
    lines.append(
        f"{board.name} agree: {agreeing} of {len(answers)}; {unknown} of the rest are not in known.tsv"
    )
    return "\n".join(lines), unknown == 0
