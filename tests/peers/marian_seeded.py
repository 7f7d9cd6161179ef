"""Marian models with seeded weights and small vocabularies, and what NumPy expects of them."""

import functools
import tempfile
from pathlib import Path

import marian_files
import marian_numpy
import numpy as np
import tokenizer_files
import toy_language
from harness import assert_same

LINES = ["the cat sees a dog.", "my old book, 3.5 € 猫", "a car"]
LENGTH = 7
TEXT = toy_language.corpus(200)
SPLIT = {"tied_embeddings_all": False, "tied_embeddings": True}


@functools.cache
def vocabulary(*languages, byte_fallback=True):
    """A SentencePiece model's bytes, and its size, which is the same for any languages."""
    size = 420 if byte_fallback else 170
    text = [line for code in languages for line in TEXT[code]] + [toy_language.ALPHABET]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "vocab.spm")
        marian_files.write_vocabulary(path, text, size, byte_fallback=byte_fallback)
        tokenizer_files.pad_pieces(path, size)
        return path.read_bytes(), size


class Seeded:
    """`vocabularies` has one for both sides, or one for each. `end` is the end token's bias.
    The rest are Marian's settings."""

    def __init__(self, width, hidden, depths, vocabularies, kind="intgemm8", end=3, **settings):
        (source, sources), (target, targets) = vocabularies[0], vocabularies[-1]
        self.vocabularies, self.kind = [proto for proto, _ in vocabularies], kind
        self.settings = marian_files.settings_for(
            width, hidden, depths, (sources, targets), **settings
        )
        self.weights = marian_files.seeded_weights(self.settings)
        # <unk> would be chosen if it were not banned.
        if "decoder_ff_logit_out_b" in self.weights:
            self.weights["decoder_ff_logit_out_b"][0, :2] = end, 9
        generator = np.random.default_rng(1)
        lists = [generator.choice(targets, 5, replace=False).tolist() for _ in range(sources)]
        self.shortlist = marian_files.Shortlist(9, lists)
        self.stored = marian_files.rounded(self.weights, kind)
        self.reference = marian_files.Reference(
            self.settings, self.stored, (source, target), self.shortlist
        )
        self.sentence = functools.cache(self.reference.sentence)

    def files(self, pair="ende"):
        """As Mozilla names them."""
        stems = ["vocab"] if len(self.vocabularies) == 1 else ["srcvocab", "trgvocab"]
        return {
            f"model.{pair}.intgemm.alphas.bin": marian_files.binary(
                self.settings, self.weights, self.kind
            ),
            f"lex.50.50.{pair}.s2t.bin": self.shortlist.binary(),
            **{f"{a}.{pair}.spm": b for a, b in zip(stems, self.vocabularies, strict=True)},
        }

    def expected(self, beam=1, shortlist=True, prefix="", max_length=LENGTH, **options):
        forced = tuple(self.reference.target.encode(prefix))
        options["suppress"] = self.reference.target.piece_to_id(options.get("suppress", []))
        sentences = [self.sentence(line, shortlist, forced) for line in LINES]
        return [
            marian_numpy.search(each, beam, max_length, prefix=forced, **options)
            for each in sentences
        ]

    def check(self, tenure, path, shortlist=True):
        assert_same(translate(tenure, path), self.expected(shortlist=shortlist))


def translate(tenure, path, lines=LINES, **options):
    return tenure.translate(path, lines, **{"max_length": LENGTH, **options})


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return folder
