"""CTranslate2's own trained test models, which have an old binary version and no tokenizer."""

import json

import ctranslate2
import pytest
from harness import data_path


@pytest.fixture(scope="module")
def cases():
    return json.loads(data_path("ctranslate2/expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("beam", [1, 4])
def test_recorded_translations_and_scores(tenure, cases, beam):
    folder = data_path("ctranslate2/aren-transliteration")
    results = tenure.translate(folder, [case["source"] for case in cases], tokens=True, beam=beam)
    expected = [case[f"beam{beam}"] for case in cases]
    assert [result["text"] for result in results] == [case["target"] for case in expected]
    scores = [case["score"] for case in expected]
    assert [result["score"] for result in results] == pytest.approx(scores, abs=1e-3)


@pytest.mark.parametrize("beam", [1, 4])
@pytest.mark.parametrize(("precision", "tolerance"), [("f32", 1e-3), ("int8", 0.05)])
def test_int8_folder(tenure, cases, beam, precision, tolerance):
    """The reference computes in f32 with the stored int8 weights. At int8 the activations are
    rounded too, which moves the scores."""
    folder = data_path("ctranslate2/aren-transliteration-i8")
    lines = [case["source"] for case in cases]
    expected = ctranslate2.Translator(str(folder), compute_type="float32").translate_batch(
        [line.split() for line in lines], beam_size=beam, return_scores=True
    )
    results = tenure.translate(folder, lines, tokens=True, beam=beam, precision=precision)
    assert [result["text"].split() for result in results] == [r.hypotheses[0] for r in expected]
    scores = [result.scores[0] for result in expected]
    assert [result["score"] for result in results] == pytest.approx(scores, abs=tolerance)
