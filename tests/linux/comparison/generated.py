"""Compares generated cases. The consoles of the boots stay in a folder, so the model can be checked again."""

import json
import shlex
import shutil
from dataclasses import asdict
from pathlib import Path

from . import real
from .answers import Answer, check, describe
from .boards import ROOT, Board
from .case import Case
from .figures import read_figures
from .generator import generate
from .model import Model

LEAST_AGREEMENT = 0.95


class Comparison:
    """The cases of one seed on one board, and every boot that has run them."""

    def __init__(self, pmusim: Path, board: Board, seed: int, count: int, folder: Path) -> None:
        self.pmusim = pmusim
        self.board = board
        self.seed = seed
        self.count = count
        self.folder = folder
        self.case_file = folder / "cases.json"

    def start_afresh(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        cases = generate(self.board, self.seed, self.count)
        self.case_file.write_text(json.dumps([asdict(case) for case in cases]))

    def cases(self) -> list[Case]:
        cases = json.loads(self.case_file.read_text()) if self.case_file.exists() else []
        if len(cases) < self.count:
            raise real.ComparisonError(
                f"{self.folder} has {len(cases)} cases; leave out --no-boot and --resume"
            )
        return [Case.from_json(fields) for fields in cases[: self.count]]

    def consoles(self) -> list[str]:
        return [log.read_text() for log in sorted(self.folder.glob("real-*.log"))]

    def answers(self) -> list[Answer]:
        parts = real.parts(self.consoles())
        return [
            Answer(case, [read_figures(case, run) for run in parts[str(case.number)]])
            for case in self.cases()
        ]

    def complete_answers(self) -> list[Answer]:
        answers = self.answers()
        if missing := [answer.case.number for answer in answers if not answer.runs]:
            raise real.ComparisonError(
                f"no boot of {self.board.name} has run case {missing[0]}; use --resume"
            )
        return answers

    def boot_until(self, answers: list[Answer], runs: int) -> None:
        """Boots once, if any of these cases has had fewer than `runs` runs. The cases take turns."""
        cases = [answer.case for run in range(runs) for answer in answers if len(answer.runs) <= run]
        if cases:
            number = len(self.consoles()) + 1
            real.run_cases(self.pmusim, self.board, cases, number, self.folder / f"real-{number}.log")

    def model(self) -> Model:
        programs = ROOT / "build/compare-linux/programs" / self.board.name
        return Model(self.pmusim, self.board, real.kernel_hz(self.consoles()[0]), programs)

    def compare(self, may_boot: bool, repeats: int) -> tuple[str, bool]:
        """Returns the report, and whether enough cases agree.

        A case that disagrees gets `repeats` more real runs, which measure the real kernel's spread.
        """
        if may_boot:
            self.boot_until(self.answers(), 1)
        answers = self.complete_answers()
        model = self.model()
        verdicts = check(model, answers)
        if may_boot:
            doubtful = [
                index
                for index, verdict in enumerate(verdicts)
                if verdict.differences and len(answers[index].runs) <= repeats
            ]
            self.boot_until([answers[index] for index in doubtful], 1 + repeats)
            answers = self.answers()
            for index, verdict in zip(doubtful, check(model, [answers[index] for index in doubtful])):
                verdicts[index] = verdict

        name = self.board.name
        lines = [
            describe(name, answer.case, each) for answer, each in zip(answers, verdicts) if each.differences
        ]
        agreeing = len(answers) - len(lines)
        by_spread = sum(each.needs_spread and not each.differences for each in verdicts)
        lines.append(
            f"{name} agree: {agreeing} of {len(answers)}, {by_spread} of them by the real kernel's spread"
        )
        return "\n".join(lines), agreeing >= LEAST_AGREEMENT * len(answers)

    def show(self, number: int) -> tuple[str, bool]:
        """Returns all that is known of one case, and whether it agrees."""
        answer = self.complete_answers()[number - 1]
        model = self.model()
        lines = [
            f"== real, run {run}\n{text}"
            for run, text in enumerate(real.parts(self.consoles())[str(number)], 1)
        ]
        lines += [
            f"== model, seed 1\ncd {shlex.quote(str(model.folder))}",
            shlex.join(model.command(answer.case, 1)),
        ]
        lines += [model.run(answer.case, 1), "== steps"]
        lines += [f"{index} {step}" for index, step in enumerate(answer.case.steps)]
        differences = check(model, [answer])[0].differences
        return "\n".join([*lines, "", "== differences", *(differences or ["none"])]), not differences
