"""An engine in a process of its own, which sleeps between requests."""

import dataclasses
import json
import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from engine import Search, Setup

Json = dict[str, Any]
Kind = TypeVar("Kind", bound="Child")
Result = TypeVar("Result")
PYTHON = (sys.executable,)
TUNING_PREFIXES = ("CT2_", "OMP_", "MKL_", "ONEDNN_", "DNNL_")


@dataclasses.dataclass(frozen=True)
class Contender:
    setup: Setup
    environment: tuple[tuple[str, str], ...] = ()
    python: tuple[str, ...] = PYTHON


class Child:
    """A script of this folder, which answers a JSON object a line."""

    def __init__(
        self,
        name: str,
        script: str,
        argument: str,
        environment: dict[str, str],
        python: tuple[str, ...] = PYTHON,
    ) -> None:
        self.name = name
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(TUNING_PREFIXES)}
        self.child = subprocess.Popen(
            [*python, Path(__file__).with_name(script), argument],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=inherited | environment,
        )
        self.opened = self.receive()

    def __enter__(self: Kind) -> Kind:
        return self

    def __exit__(self, *_: object) -> None:
        self.child.terminate()
        self.child.communicate()

    def receive(self) -> Json:
        assert self.child.stdout
        line = self.child.stdout.readline()
        if not line:
            raise SystemExit(f"the {self.name} process ended with status {self.child.wait()}")
        return dict(json.loads(line))

    def ask(self, **request: object) -> Json:
        assert self.child.stdin
        print(json.dumps(request), file=self.child.stdin, flush=True)
        return self.receive()


class Process(Child):
    def __init__(self, contender: Contender) -> None:
        setup = contender.setup
        super().__init__(
            setup.engine,
            "child.py",
            json.dumps(setup._asdict()),
            dict(contender.environment),
            contender.python,
        )

    def translate(self, texts: list[str], search: Search) -> Json:
        """seconds, texts, tokens, and the process's peak_mb so far."""
        return self.ask(texts=texts, search=search)

    def score(self, texts: list[str], translations: list[str], target: str) -> list[list[float]]:
        return list(self.ask(texts=texts, translations=translations, target=target)["scores"])


def take_turns(rounds: int, runs: Mapping[str, Callable[[], Result]]) -> dict[str, list[Result]]:
    """Each round calls every one once, starting from another one each time."""
    found: dict[str, list[Result]] = {name: [] for name in runs}
    order = list(runs)
    for _ in range(rounds):
        for name in order:
            found[name].append(runs[name]())
        order.append(order.pop(0))
    return found


def timed(command: Sequence[object]) -> Json:
    """The command's seconds, first_s until its first line of output, and peak_mb."""
    timer = [*PYTHON, Path(__file__).with_name("timed.py")]
    run = subprocess.run([str(a) for a in (*timer, *command)], stdout=subprocess.PIPE)
    if run.returncode != 0:
        raise SystemExit(1)  # the timer has said why
    return dict(json.loads(run.stdout))
