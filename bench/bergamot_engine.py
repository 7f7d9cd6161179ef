"""Bergamot in the measured process."""

from bergamot_command import Translator
from engine import Search, Setup


class Bergamot:
    def __init__(self, setup: Setup) -> None:
        self.translator = Translator(setup.binary, setup.folder, setup.threads)

    def describe(self) -> str:
        return str(self.translator.module.__version__).removeprefix("v").partition("+")[0]

    def translate(self, texts: list[str], search: Search) -> tuple[list[str], int]:
        """The model has one direction, and tokens are not counted."""
        return self.translator.translate(texts), 0
