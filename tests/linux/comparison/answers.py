"""What the real kernel gave for some cases, and the model's verdicts against that."""

from dataclasses import dataclass

from .agreement import Verdict, judge
from .case import Case
from .figures import Figures, read_figures
from .model import Model

FEWEST_MODEL_RUNS = 3
MOST_SHOWN = 3


@dataclass(frozen=True)
class Answer:
    case: Case
    runs: list[Figures]

    def model_runs(self) -> int:
        """The median of the model's runs is then no less steady than that of the real ones."""
        return max(len(self.runs), FEWEST_MODEL_RUNS)


def check(model: Model, answers: list[Answer]) -> list[Verdict]:
    outputs = model.run_all([(answer.case, answer.model_runs()) for answer in answers])
    return [
        judge(answer.runs, [read_figures(answer.case, output) for output in own])
        for answer, own in zip(answers, outputs)
    ]


def describe(board: str, case: Case, verdict: Verdict) -> str:
    """Writes one line about a case that disagrees."""
    text = "; ".join(verdict.differences[:MOST_SHOWN])
    if len(verdict.differences) > MOST_SHOWN:
        text += f"; and {len(verdict.differences) - MOST_SHOWN} more"
    return f"{board} case {case.number}: {text} | {case}"
