"""Decides whether the model's runs of a case agree with the real kernel's."""

from dataclasses import dataclass
from statistics import median

from .figures import Figure, Figures

SHARE_POINTS = 2
THROTTLE_FRACTION = 0.10
SAMPLE_FRACTION = 0.03
ROUNDING_ERROR = 1e-9


@dataclass(frozen=True)
class Series:
    """One numeric figure, over the runs of one side."""

    kind: str
    figures: list[Figure]

    def values(self) -> list[float]:
        """For samples, these are the ratios of delivered to due."""
        return [
            figure[0] / max(figure[1], 1) if isinstance(figure, list) else float(figure)
            for figure in self.figures
        ]

    def median(self) -> float:
        return median(self.values())

    def spread(self) -> float:
        return max(self.values()) - min(self.values())

    def due(self) -> float:
        return median(figure[1] for figure in self.figures if isinstance(figure, list))

    def granularity(self) -> float:
        """The change that one more record makes."""
        return 1 / max(self.due(), 1) if self.kind == "samples" else 1

    def tolerance(self) -> float:
        if self.kind == "share":
            return SHARE_POINTS
        fraction = SAMPLE_FRACTION if self.kind == "samples" else THROTTLE_FRACTION
        return max(fraction * self.median(), self.granularity())

    def __str__(self) -> str:
        form = {"share": "{:.1f}", "throttles": "{:g}", "samples": "{:.3f}"}[self.kind].format
        text = form(self.median()) + (f" of {self.due():.0f} due" if self.kind == "samples" else "")
        return text + (
            f" ({form(min(self.values()))} to {form(max(self.values()))})" if self.spread() else ""
        )


def kind_of(name: str) -> str:
    return name.split()[0]


def figures_named(name: str, runs: list[Figures]) -> list[Figure]:
    return [run[name] for run in runs if name in run]


def names_in(runs: list[Figures]) -> list[str]:
    return list(dict.fromkeys(name for run in runs for name in run))


@dataclass(frozen=True)
class Verdict:
    differences: list[str]
    # Some figure is outside its tolerance, but within the real kernel's own spread.
    needs_spread: bool


def judge(real_runs: list[Figures], model_runs: list[Figures]) -> Verdict:
    """Every status of the model's must be one that the real kernel gave. Numbers compare by their medians."""
    differences = []
    unmatched = []
    needs_spread = False
    for name in names_in(real_runs + model_runs):
        real, model = figures_named(name, real_runs), figures_named(name, model_runs)
        if not real or not model:
            if len(real) == len(real_runs) or len(model) == len(model_runs):
                unmatched.append(f"{name}: only the {'real kernel' if real else 'model'} has it")
        elif kind_of(name) == "status":
            if any(figure not in real for figure in model):
                real_text, model_text = (" or ".join(sorted(set(map(str, side)))) for side in (real, model))
                differences.append(f"{name}: real {real_text}, model {model_text}")
        else:
            real_series, model_series = Series(kind_of(name), real), Series(kind_of(name), model)
            gap = abs(model_series.median() - real_series.median()) - ROUNDING_ERROR
            if gap > max(real_series.tolerance(), real_series.spread()):
                differences.append(f"{name}: real {real_series}, model {model_series}")
            elif gap > real_series.tolerance():
                needs_spread = True
    # A figure that one side lacks nearly always follows from a status, which says more.
    return Verdict(differences or unmatched, needs_spread)
