"""A checkpoint with NLLB-600M's shape and files, and seeded random weights. It takes 2.5 GB.

Running this file writes it, if it is not there yet, and prints where it is.
"""

import dataclasses
import shutil

import transformers
from references import CACHE  # also puts tests/peers on the path

# isort: split
import seeded
import tokenizer_files
from harness import DATA, ntrex
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES


def configure(folder):
    text = [line for path in sorted(DATA.glob("ntrex/*.txt")) for line in ntrex(path.stem)]
    tokenizer = tokenizer_files.nllb(folder, text, 32000, FAIRSEQ_LANGUAGE_CODES, pad_to=256000)
    assert tokenizer.convert_tokens_to_ids(["eng_Latn", "<mask>"]) == [256047, 256203]
    return transformers.M2M100Config(vocab_size=256206, max_length=200)


VARIANT = dataclasses.replace(seeded.VARIANTS["nllb"], configure=configure)


def folder():
    path = CACHE / "nllb-600M-shape"
    if not path.exists():
        ntrex("eng")  # skips without the text
        unfinished = path.with_suffix(".part")
        shutil.rmtree(unfinished, ignore_errors=True)
        seeded.write(unfinished, VARIANT)
        unfinished.rename(path)
    return path


if __name__ == "__main__":
    print(folder())
