"""CTranslate2 through its Python package."""

import sys

from engine import Search, Setup, starts_with_tag
from pieces import Pieces

# The package imports these for its converters if it can, and they would count towards its memory.
sys.modules.update(dict.fromkeys(["torch", "transformers"]))  # type: ignore[arg-type]

import ctranslate2  # noqa: E402


class CTranslate2:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.pieces = Pieces(setup.folder, setup.family)
        self.translator = ctranslate2.Translator(
            setup.binary,
            compute_type=setup.precision,
            inter_threads=setup.replicas,
            intra_threads=setup.threads,
        )

    def describe(self) -> str:
        return str(ctranslate2.__version__)

    def translate(self, texts: list[str], search: Search) -> tuple[list[str], int]:
        """Given a batch size, CTranslate2 sorts by length and shares batches between replicas."""
        tag = self.pieces.tag(search.target)
        results = self.translator.translate_batch(
            [self.pieces.source(text, search.target) for text in texts],
            [tag] * len(texts) if tag else None,
            max_batch_size=search.batch,
            beam_size=search.beam,
            min_decoding_length=search.min_length,
            max_decoding_length=search.max_length,
            return_end_token=True,
        )
        best = [result.hypotheses[0] for result in results]
        return [self.pieces.text(pieces, search.target) for pieces in best], sum(map(len, best))

    def score(self, texts: list[str], translations: list[str], target: str) -> list[list[float]]:
        results = self.translator.score_batch(
            [self.pieces.source(text, target) for text in texts],
            [self.pieces.target(text, target) for text in translations],
            max_batch_size=8,
        )
        return [result.log_probs[starts_with_tag(self.setup.family) :] for result in results]
