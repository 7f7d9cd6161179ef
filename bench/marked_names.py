"""Sentences with a name in bold, chosen without any engine, and whether the tag kept to it."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

# Capitalised words in a row, whole, and after another word, so that no capital is a sentence's.
NAME = re.compile(r"(?<=[a-z,] )(?:[A-Z][a-z]+(?![\w-]) ?)+")


class Marked(NamedTuple):
    name: str
    paragraph: str


def places(name: str, text: str) -> list[int]:
    return [found.start() for found in re.finditer(rf"\b{name}\b", text)]


def mark(pairs: Iterable[tuple[str, str]]) -> Iterator[Marked]:
    """In each source that has one, the first name that stands once there and in the reference."""
    for source, reference in pairs:
        for found in NAME.finditer(source):
            name, before = found[0].rstrip(), source[: found.start()]
            whole = not before.split()[-1][0].isupper() or before.endswith(", ")
            if whole and len(places(name, source)) == len(places(name, reference)) == 1:
                after = source[found.start() + len(name) :]
                before, after = html.escape(before, quote=False), html.escape(after, quote=False)
                yield Marked(name, f"<p>{before}<b>{name}</b>{after}</p>")
                break


def count_alone(marked: list[Marked], page: str) -> int:
    """The paragraphs whose bold text is the name and no more. Spaces and empty tags are let by."""
    paragraphs = re.findall(r"<p>(.*?)</p>", page, re.DOTALL)
    if len(paragraphs) != len(marked):
        raise SystemExit(f"{len(marked)} paragraphs were translated into {len(paragraphs)}")
    return sum(
        " ".join(re.findall(r"<b>(.*?)</b>", paragraph, re.DOTALL)).split() == name.split()
        for (name, _), paragraph in zip(marked, paragraphs, strict=True)
    )
