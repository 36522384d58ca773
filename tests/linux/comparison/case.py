"""A generated case: one command, which runs under the booted kernel and under the model."""

import shlex
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

DEFAULT_RATE_LIMIT = 100_000


class Due(NamedTuple):
    """A recorded event is due one sample for each `period` in the sum of the counts that `reads` give."""

    reads: list[int]  # the numbers of `read` steps
    period: float


@dataclass
class Case:
    number: int
    tool: str  # "stat", "record", or "run" for a program that calls perf_event_open with no perf around it
    steps: list[str]  # the arguments of tests/linux/guests/steps.c
    options: list[str] = field(default_factory=list)  # for perf and pmusim alike
    events: list[str] = field(default_factory=list)  # those in the options, or none for stat's default
    dues: list[Due] = field(default_factory=list)  # one for each recorded event
    rate_limit: int = DEFAULT_RATE_LIMIT

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "Case":
        return replace(Case(**fields), dues=[Due(*due) for due in fields["dues"]])

    def arguments(self) -> list[str]:
        return [*self.options, "./steps", *self.steps]

    def __str__(self) -> str:
        limit = "" if self.rate_limit == DEFAULT_RATE_LIMIT else f" (rate limit {self.rate_limit})"
        return shlex.join([self.tool, *self.arguments()]) + limit


def make_step(name: str, **options: int | None) -> str:
    """Writes a step. An option that is True has no value, and one that is False or None is left out."""
    words = [name]
    for key, value in options.items():
        if value is True:
            words.append(key)
        elif value is not False and value is not None:
            words.append(f"{key}={value}")
    return ",".join(words)


def step_options(step: str) -> dict[str, int]:
    pairs = (word.partition("=") for word in step.split(",")[1:])
    return {key: int(value or 1) for key, _, value in pairs}
