"""The project's targets, each judged from the results."""

import statistics
from collections.abc import Callable
from typing import NamedTuple

from process import Json


class Target(NamedTuple):
    role: str
    section: str
    what: str
    measure: Callable[[Json], float]
    limit: float
    at_most: bool = False
    style: str = "{:.2f}x"

    def row(self, results: Json) -> list[str]:
        goal = f"at {'most' if self.at_most else 'least'} {self.style.format(self.limit)}"
        section = results.get(self.role, {}).get(self.section)
        if section is None:
            return [self.what, goal, "", "not measured"]
        value = self.measure(section)
        met = value <= self.limit if self.at_most else value >= self.limit
        return [self.what, goal, self.style.format(value), "met" if met else "**missed**"]


def ratios(rows: Json, one: str, other: str = "ctranslate2") -> list[float]:
    return [row[one]["tokens_per_s"] / row[other]["tokens_per_s"] for row in rows.values()]


def mean_ratio(rows: Json, one: str, other: str = "ctranslate2") -> float:
    return statistics.geometric_mean(ratios(rows, one, other))


def least_of_ctranslate2(section: Json, figure: str) -> float:
    return float(min(section[name][figure] for name in ("ctranslate2", "ctranslate2_default")))


def default_speed(section: Json) -> float:
    return mean_ratio(section["workloads"], "tenure")


def worst_default_speed(section: Json) -> float:
    return min(ratios(section["workloads"], "tenure"))


def fast_speed(section: Json) -> float:
    return mean_ratio(section["workloads"], "fast")


def fast_speed_on_one_sentence(section: Json) -> float:
    return min(ratios(section["workloads"], "fast")[:2])


def opening(section: Json) -> float:
    return least_of_ctranslate2(section, "open_s") / float(section["tenure"]["open_s"])


def peak_memory(section: Json) -> float:
    return float(section["tenure"]["peak_mb"]) / least_of_ctranslate2(section, "peak_mb")


def quotient(one: str, other: str, figure: str | None = None) -> Callable[[Json], float]:
    return lambda s: float(s[one][figure] / s[other][figure] if figure else s[one] / s[other])


def chrf_target(what: str, difference: str, limit: float) -> Target:
    return Target("large", "chrf", what, lambda s: s[difference]["value"], limit, style="{:+.2f}")


def targets(results: Json) -> list[Target]:
    """A large model with a small output layer is a stand-in: its speed targets are lower, and the
    NLLB shape has targets beside it."""
    stand_in = results.get("large", {}).get("family") not in ("nllb", "m2m100")
    default, fast = (1.7, 2.5) if stand_in else (2.0, 3.0)
    found = [
        Target("large", "speed", "int8 speed, geometric mean", default_speed, default),
        Target("large", "speed", "int8 speed, worst workload", worst_default_speed, 1.6),
        chrf_target("int8 chrF, less CTranslate2's", "tenure_minus_ctranslate2", -0.2),
        Target("large", "error", "int8 token error", quotient("tenure", "ctranslate2"), 1.1, True),
        Target("large", "speed", "`--fast` speed, geometric mean", fast_speed, fast),
    ]
    if not stand_in:
        what = "`--fast` speed, one sentence"
        found.append(Target("large", "speed", what, fast_speed_on_one_sentence, 4.0))
    time, peak = (quotient("ten_times", "once", figure) for figure in ("seconds", "peak_mb"))
    found += [
        chrf_target("`--fast` chrF, less the default's", "fast_minus_tenure", -0.5),
        Target("large", "start", "Opening speed", opening, 10),
        Target("large", "memory", "Peak memory", peak_memory, 0.6, True),
        Target("small", "speed", "Small model: int8 speed, geometric mean", default_speed, 1.7),
        Target(
            "large",
            "threads",
            "All threads against one",
            lambda s: mean_ratio(s, "all", "one"),
            1.8,
        ),
        Target(
            "large",
            "threads",
            "Four threads a core against one a core",
            lambda s: mean_ratio(s, "crowded", "all"),
            0.8,
        ),
        Target("large", "streaming", "Ten times the input: time", time, 11, True),
        Target("large", "streaming", "Ten times the input: peak memory", peak, 1.05, True),
    ]
    if stand_in:
        found += [
            Target("shape", "speed", "NLLB shape: int8 speed, geometric mean", default_speed, 1.6),
            Target("shape", "start", "NLLB shape: opening speed", opening, 10),
            Target("shape", "memory", "NLLB shape: peak memory", peak_memory, 0.6, True),
        ]
    return found
