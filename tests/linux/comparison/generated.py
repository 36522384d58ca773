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
        self.boot(cases, 1)

    def logs(self) -> list[Path]:
        return sorted(self.folder.glob("real-*.log"))

    def boot(self, cases: list[Case], runs: int) -> None:
        number = len(self.logs()) + 1
        # Only the console of a boot that finished gets a name under which it is read again.
        draft = self.folder / "booting.log"
        real.run_cases(self.pmusim, self.board, cases, runs, number, draft)
        draft.rename(self.folder / f"real-{number}.log")

    def console(self) -> str:
        return "".join(log.read_text() for log in self.logs())

    def cases(self) -> list[Case]:
        cases = json.loads(self.case_file.read_text()) if self.logs() else []
        if len(cases) < self.count:
            raise real.ComparisonError(
                f"{self.folder} has no boot of {self.count} cases; run them without --no-boot first"
            )
        return [Case.from_json(fields) for fields in cases[: self.count]]

    def answers(self) -> list[Answer]:
        parts = real.parts(self.console())
        return [
            Answer(case, [read_figures(case, run) for run in parts[str(case.number)]])
            for case in self.cases()
        ]

    def model(self) -> Model:
        programs = ROOT / "build/compare-linux/programs" / self.board.name
        return Model(self.pmusim, self.board, real.kernel_hz(self.console()), programs)

    def compare(self, repeats: int) -> tuple[str, bool]:
        """Returns the report, and whether enough cases agree.

        A case that disagrees after one real run gets `repeats` more, which measure the real kernel's spread.
        """
        answers = self.answers()
        model = self.model()
        verdicts = check(model, answers)
        doubtful = [
            index for index, each in enumerate(verdicts) if each.differences and len(answers[index].runs) == 1
        ]
        if repeats and doubtful:
            self.boot([answers[index].case for index in doubtful], repeats)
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
        answer = self.answers()[number - 1]
        model = self.model()
        lines = [
            f"== real, run {run}\n{text}"
            for run, text in enumerate(real.parts(self.console())[str(number)], 1)
        ]
        lines += [
            f"== model, seed 1\ncd {shlex.quote(str(model.folder))}",
            shlex.join(model.command(answer.case, 1)),
        ]
        lines += [model.run(answer.case, 1), "== steps"]
        lines += [f"{index} {step}" for index, step in enumerate(answer.case.steps)]
        differences = check(model, [answer])[0].differences
        return "\n".join([*lines, "", "== differences", *(differences or ["none"])]), not differences
