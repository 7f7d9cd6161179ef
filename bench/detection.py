"""How well `/detect` tells the language of the first three to five words of NTREX's lines.

The detector was tuned on the first half of each file, so this reads the second.
"""

import argparse
import http.client
import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import models

CODES = {
    "arb": "ar", "deu": "de", "eng": "en", "fra": "fr", "hin": "hi", "jpn": "ja", "kor": "ko",
    "por-BR": "pt", "ron": "ro", "rus": "ru", "spa": "es", "swa": "sw", "zho-CN": "zh-Hans",
}  # fmt: skip


def beginning(line: str, code: str, words: int) -> str:
    """In Chinese and Japanese, two characters stand for a word."""
    return line[: 2 * words] if code in ("ja", "zh-Hans") else " ".join(line.split()[:words])


@contextmanager
def connect(program: Path) -> Iterator[http.client.HTTPConnection]:
    command = [
        str(program),
        "serve",
        "-m",
        str(models.ROOT / "tests/fixtures/tiny-nllb"),
        "--port",
        "0",
    ]
    with subprocess.Popen([*command, "--no-cache"], stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            found = re.search(r"listening on .*:(\d+)", server.stderr.readline())
            assert found, "the server did not start"
            with closing(http.client.HTTPConnection("127.0.0.1", int(found[1]))) as link:
                yield link
        finally:
            server.terminate()


def judge(link: http.client.HTTPConnection, text: str, code: str) -> tuple[bool, bool]:
    """Whether the first guess is right, and whether it is sure."""
    link.request("POST", "/detect", json.dumps({"q": text}), {"Content-Type": "application/json"})
    best = json.load(link.getresponse())[0]
    return best["language"] == code, best["confidence"] > 50


def report(name: str, results: list[tuple[bool, bool]]) -> None:
    right = sum(is_right for is_right, _ in results) / len(results)
    sure = sum(is_sure for _, is_sure in results) / len(results)
    misled = results.count((False, True)) / len(results)
    print(f"{name:8} {right:7.1%} right {sure:7.1%} sure {misled:7.1%} sure and wrong")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=models.ROOT / "build/tenure")
    parser.add_argument("--whole-lines", action="store_true")
    options = parser.parse_args()
    everything: list[tuple[bool, bool]] = []
    with connect(options.program) as link:
        for name, code in CODES.items():
            lines = models.ntrex(name)
            lines = lines[len(lines) // 2 :]
            if not options.whole_lines:
                lines = [beginning(line, code, 3 + i % 3) for i, line in enumerate(lines)]
            results = [judge(link, line, code) for line in lines]
            report(code, results)
            everything += results
    report("all", everything)


if __name__ == "__main__":
    main()
