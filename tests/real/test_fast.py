"""What --fast must keep. Its chrF is in the benchmark."""

import random

import pytest
import references
from references import TRANSLATORS

FIRST_NAMES = ["Oluwaseun", "Xiadani", "Thorvald", "Priyanka", "Zbigniew", "Nkechi", "Ruaridh"]
LAST_NAMES = ["Adeyemi", "Quispe", "Vukovic", "Raghunathan", "Kowalczyk", "Okonkwo", "Tsuji"]
SENTENCES = [
    "{name} paid {number} euros for the old house.",
    "The police said that {name} had driven {number} kilometres.",
    "Please send the {number} books to {name} before Monday.",
    "According to {name}, about {number} people attended the concert.",
]
TO_GERMAN = {"source": "en", "target": "de", "max_length": 80}
FAST = {"precision": None, "fast": True, **TO_GERMAN}


def cases():
    draw = random.Random(0)
    for first in FIRST_NAMES:
        for last in LAST_NAMES:
            facts = {"name": f"{first} {last}", "number": str(draw.randrange(13, 1000))}
            yield draw.choice(SENTENCES).format(**facts), list(facts.values())


@pytest.mark.parametrize("name", TRANSLATORS)
def test_names_and_numbers_are_copied(tenure, report, name):
    folder = references.model_folder(name)
    lines, facts = zip(*cases(), strict=True)

    def copied(**options):
        results = tenure.translate(folder, lines, beam=1, **options)
        return sum(f in r["text"] for r, wanted in zip(results, facts, strict=True) for f in wanted)

    exact, fast = copied(**TO_GERMAN), copied(**FAST)
    report(f"{name}: of {2 * len(lines)}, f32 copies {exact} and --fast {fast}")
    assert fast >= 0.97 * exact


@pytest.mark.parametrize("beam", [1, 4])
@pytest.mark.parametrize("name", TRANSLATORS)
def test_fast_does_not_depend_on_batch_or_threads(tenure, name, beam):
    folder, lines = references.model_folder(name), [line for line, _ in cases()][:20]
    alone = tenure.translate(folder, lines, beam=beam, batch=1, threads=1, **FAST)
    assert tenure.translate(folder, lines, beam=beam, batch=32, threads=3, **FAST) == alone
