"""The tiny trained checkpoints, set up for English to German, and sentences to give them."""

import random

import seeded
import toy_language
from harness import FIXTURES

VARIANTS = {"tiny-nllb": "nllb", "tiny-marian": "marian", "tiny-t5": "t5-1.1"}


def jumbled(count):
    """Known words in no grammatical order: a model is unsure of these, and of where they end."""
    generator = random.Random(3)
    words = list(toy_language.WORDS)
    return [" ".join(generator.choices(words, k=generator.randint(1, 9))) for _ in range(count)]


LINES = toy_language.SENTENCES + jumbled(36)


def checkpoint(name):
    return seeded.Checkpoint(FIXTURES / name, seeded.VARIANTS[VARIANTS[name]])
