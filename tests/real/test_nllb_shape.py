"""NLLB-600M at full size, with random weights: each step against transformers."""

import nllb_shape
import pytest
import reference
import seeded
from harness import assert_same, ntrex


@pytest.fixture(scope="module")
def checkpoint():
    return seeded.Checkpoint(nllb_shape.folder(), nllb_shape.VARIANT)


def test_each_steps_log_probability(tenure, report, checkpoint):
    lines, translations = ntrex("eng", 4), ntrex("deu", 4)
    results = tenure.score(checkpoint.folder, lines, translations, **checkpoint.languages)
    errors = []
    for line, translation, result in zip(lines, translations, results, strict=True):
        target = checkpoint.target_ids(translation)
        assert result["tokens"] == target
        scores = reference.token_scores(checkpoint.model, checkpoint.source_ids(line), target)
        errors += [abs(a - b) for a, b in zip(result["token_scores"], scores, strict=True)][1:]
    report(f"largest error over {len(errors)} steps: {max(errors):.1e}")
    assert max(errors) < 1e-3


@pytest.mark.parametrize("beam", [1, 4])
def test_generation(tenure, checkpoint, beam):
    lines = ntrex("eng", 2)
    expected = reference.generate(
        checkpoint.model,
        [checkpoint.source_ids(line) for line in lines],
        num_beams=beam,
        num_return_sequences=beam,
        max_new_tokens=8,
        **checkpoint.generation_options(),
    )
    options = {"beam": beam, "n_best": beam, "max_length": 8, **checkpoint.languages}
    assert_same(tenure.translate(checkpoint.folder, lines, **options), expected)
