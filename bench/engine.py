"""What the benchmark asks of an engine. This is loaded in the measured process, so it is small."""

from typing import NamedTuple, Protocol


class Setup(NamedTuple):
    engine: str  # "tenure" or "ctranslate2"
    folder: str  # the checkpoint, with its tokenizer
    family: str
    binary: str  # Tenure's shared library, or the folder converted for CTranslate2
    threads: int  # of each replica
    replicas: int = 1  # CTranslate2 only
    precision: str = "int8"  # CTranslate2 only
    kernels: str | None = None  # Tenure only
    fast: bool = False  # Tenure only


class Search(NamedTuple):
    """From English, ending a beam by CTranslate2's rule."""

    target: str
    beam: int
    batch: int
    min_length: int
    max_length: int


class Engine(Protocol):
    def describe(self) -> str: ...

    def translate(self, texts: list[str], search: Search) -> tuple[list[str], int]:
        """The translations, and how many tokens were generated, end tokens included."""
        ...

    def score(self, texts: list[str], translations: list[str], target: str) -> list[list[float]]:
        """Each token's log-probability, from the first that is not a language tag."""
        ...


def starts_with_tag(family: str) -> bool:
    return family in ("nllb", "m2m100")
