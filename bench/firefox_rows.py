"""The measurements of Tenure beside Bergamot. Each gives its figures by name."""

import contextlib
import dataclasses
import functools
import itertools
import random
import re
import statistics
import subprocess
from collections.abc import Callable
from pathlib import Path

import firefox_models
import marked_names
from contenders import progress
from engine import Search, Setup
from process import Contender, Json, Process, take_turns, timed
from sacrebleu.metrics.chrf import CHRF

SAMPLE = 200  # sentences: for warming up, for one at a time, and with marked names
MEMORY_ROUNDS = 3  # at most: a peak hardly varies
STARTS_A_ROUND = 3

Turns = dict[str, Callable[[], float]]


@dataclasses.dataclass(frozen=True)
class Match:
    """The engines, and what they are given."""

    engines: tuple[str, ...]
    build: Path
    python: tuple[str, ...]  # Bergamot's
    module_folder: Path
    texts: dict[str, list[str]]  # by language, line for line
    threads: int
    rounds: int
    scratch: Path
    versions: dict[str, str] = dataclasses.field(default_factory=dict)

    def shuffled(self) -> list[tuple[str, str]]:
        """In a fixed order, so that any first few are of mixed lengths and topics."""
        pairs = list(zip(self.texts["en"], self.texts["pt"], strict=True))
        random.Random(0).shuffle(pairs)
        return pairs

    def sample(self) -> list[str]:
        return [source for source, _ in self.shuffled()[:SAMPLE]]

    def open(self, engine: str, pair: str = "enpt", threads: int = 0) -> Process:
        binary = self.build / "libtenure.so" if engine == "tenure" else self.module_folder
        folder = firefox_models.trained(pair)
        contender = Contender(Setup(engine, str(folder), "", str(binary), threads or self.threads))
        if engine == "bergamot":
            contender = dataclasses.replace(contender, python=self.python)
        process = Process(contender)
        self.versions[engine] = process.opened["version"]
        return process

    def command(self, engine: str, lines: list[str], kind: str = "text") -> list[str]:
        """Translates those lines from a file. Bergamot has one worker, its leanest setting."""
        path, folder = self.scratch / f"{len(lines)}.{kind}", firefox_models.trained("enpt")
        path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
        if engine == "bergamot":
            script = Path(__file__).with_name("bergamot_command.py")
            return [*self.python, *map(str, (script, self.module_folder, folder, kind, path))]
        command = [
            str(self.build / "tenure"),
            "translate",
            "-m",
            str(folder),
            "-f",
            "en",
            "-t",
            "pt",
        ]
        return [*command, "--threads", str(self.threads), "--format", kind, "-i", str(path)]

    def warm_caches(self) -> None:
        """Tenure packs the weights at its first use of a model, which no row measures."""
        for engine in self.engines:
            timed(self.command(engine, self.sample()[:1]))


def medians(rounds: int, turns: Turns) -> Json:
    found = take_turns(rounds, turns)
    for name, each in found.items():
        progress(f"{name}: {statistics.median(each):.1f} ({min(each):.1f} to {max(each):.1f})")
    return {name: statistics.median(each) for name, each in found.items()}


def figure(command: list[str], name: str, unit: float = 1) -> Callable[[], float]:
    return lambda: float(timed(command)[name] * unit)


def warm_rate(
    match: Match, process: Process, texts: list[str], search: Search
) -> Callable[[], float]:
    """Warms the process up, and gives a measure of its sentences a second."""
    process.translate(match.sample(), Search("pt"))
    return lambda: float(len(texts) / process.translate(texts, search)["seconds"])


def file(match: Match) -> Json:
    """Sentences a second, given all at once."""
    texts = match.texts["en"]
    with contextlib.ExitStack() as stack:
        turns = {
            engine: warm_rate(match, stack.enter_context(match.open(engine)), texts, Search("pt"))
            for engine in match.engines
        }
        if "tenure" in match.engines:
            seconds = figure(match.command("tenure", texts), "seconds")
            turns["command"] = lambda: len(texts) / seconds()
        return medians(match.rounds, turns) | {"sentences": len(texts)}


def single(match: Match) -> Json:
    """Sentences a second, each given when the last is done."""
    texts, search = match.sample(), Search("pt", batch=1)
    openers = {engine: functools.partial(match.open, engine) for engine in match.engines}
    if "tenure" in match.engines:
        openers["one_thread"] = functools.partial(match.open, "tenure", threads=1)
    with contextlib.ExitStack() as stack:
        processes = {name: stack.enter_context(opener()) for name, opener in openers.items()}
        turns = {name: warm_rate(match, each, texts, search) for name, each in processes.items()}
        return medians(match.rounds, turns)


def chrf(match: Match, source: str, target: str) -> Json:
    metric, found = CHRF(references=[match.texts[target]]), {}
    for engine in match.engines:
        with match.open(engine, source + target) as process:
            texts = process.translate(match.texts[source], Search(target, source=source))["texts"]
        found[engine] = metric.corpus_score(texts, None).score
        progress(f"{engine}: {found[engine]:.2f}")
    return found


def memory(match: Match) -> Json:
    """Peak MB."""

    def bare_python() -> float:
        # It reads its own peak, which is below that of the process that times commands.
        command = [*match.python, "-c", "print(open('/proc/self/status').read())"]
        return int(re.findall(rb"VmHWM:\s*(\d+)", subprocess.check_output(command))[0]) * 1024 / 1e6

    turns = {e: figure(match.command(e, match.texts["en"]), "peak_mb") for e in match.engines}
    return medians(min(match.rounds, MEMORY_ROUNDS), turns | {"python": bare_python})


def start(match: Match) -> Json:
    """Milliseconds from starting a process to the translation of a sentence of median length."""
    by_length = sorted(match.texts["en"], key=len)
    commands = {e: match.command(e, [by_length[len(by_length) // 2]]) for e in match.engines}
    commands["python"] = [*match.python, "-c", "print(flush=True)"]
    turns = {name: figure(command, "first_s", 1000) for name, command in commands.items()}
    return medians(match.rounds * STARTS_A_ROUND, turns)


def names(match: Match) -> Json:
    """How many names end up alone inside their tags."""
    marked = list(itertools.islice(marked_names.mark(match.shuffled()), SAMPLE))
    found = {"sentences": len(marked)}
    for engine in match.engines:
        command = match.command(engine, [each.paragraph for each in marked], "html")
        page = subprocess.check_output(command, encoding="utf-8")
        found[engine] = marked_names.count_alone(marked, page)
        progress(f"{engine}: {found[engine]} of {len(marked)}")
    return found


ROWS: dict[str, Callable[[Match], Json]] = {
    "file": file,
    "single": single,
    "chrf-enpt": functools.partial(chrf, source="en", target="pt"),
    "chrf-pten": functools.partial(chrf, source="pt", target="en"),
    "memory": memory,
    "start": start,
    "names": names,
}
