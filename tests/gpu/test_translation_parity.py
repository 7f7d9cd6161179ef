"""Translation on the GPU against the CPU, through the program."""

import functools

import numpy as np
import pytest
import toy_language
from harness import FIXTURES, Tenure, assert_same, hypotheses
from machine import MODELS, REHEARSAL, WORK
from program import cases

tenure = Tenure(WORK)
COMMON = {"source": "en", "target": "de", "threads": 1 if REHEARSAL else 4}
SEARCHES = {
    "greedy": {"beam": 1, "batch": 1},
    "beam": {"beam": 4, "n_best": 4, "batch": 5},
    "constrained": {"beam": 3, "min_length": 9, "stop_rule": "ctranslate2", "prefix": "der"},
    "penalized": {"beam": 2, "repetition_penalty": 1.3, "no_repeat_ngram": 2},
    "sampled": {"seed": 7, "top_k": 5, "n_best": 3},
}
RANDOM_MODELS = ["odd-sizes", "t5", "nllb-600M"]
COUNT, JOINED, LENGTH = (2, 2, 4) if REHEARSAL else (20, 12, 70)
# The last is long, and so has several rounds of keys.
SOURCES, TARGETS = (
    [*lines, " ".join(lines[:JOINED])]
    for lines in map(toy_language.corpus(COUNT).get, ("en", "de"))
)


@pytest.mark.parametrize("name", ["tiny-nllb", "tiny-marian", "tiny-t5", "tiny-firefox"])
@pytest.mark.parametrize("search", SEARCHES)
def test_a_trained_model_gives_the_cpus_tokens_and_scores(name, search):
    model, options = FIXTURES / name, COMMON | SEARCHES[search]
    lines = [case["source"] for case in cases(model)][: 1 if REHEARSAL else None]
    expected = [hypotheses(result) for result in tenure.translate(model, lines, **options)]
    assert_same(tenure.translate(model, lines, device="cuda", **options), expected)


def test_a_trained_model_aligns_as_on_the_cpu():
    model, options = FIXTURES / "tiny-firefox", COMMON | {"align": True}
    lines = [case["source"] for case in cases(model)][: 1 if REHEARSAL else None]
    expected = [result["words"] for result in tenure.translate(model, lines, **options)]
    found = [result["words"] for result in tenure.translate(model, lines, device="cuda", **options)]
    assert all(expected) and found == expected


@functools.cache
def run(name, task, device, precision):
    options = COMMON | {"device": device, "precision": precision}
    if task == "scoring":
        return tenure.score(MODELS / name, SOURCES, TARGETS, **options)
    lines = SOURCES if task == "batched" else SOURCES[:2]
    batch = {"batched": 32, "single": 1}[task]
    return tenure.translate(MODELS / name, lines, beam=1, batch=batch, max_length=LENGTH, **options)


def errors(name, device, precision):
    """Of each token's log-probability, against the CPU's at f32. Random weights give near ties, so
    a search is compared up to the first token that differs, where the two must still score alike.
    """
    found = []
    for task in ("scoring", "batched", "single"):
        pairs = zip(run(name, task, device, precision), run(name, task, "cpu", "f32"), strict=True)
        for result, exact in pairs:
            for place, token in enumerate(exact["tokens"]):
                found.append(abs(result["token_scores"][place] - exact["token_scores"][place]))
                if result["tokens"][place] != token:
                    break
    print(
        f"\n{name}, {device} at {precision}: error {np.mean(found):.2g}, at most {max(found):.2g}"
    )
    return np.array(found)


@pytest.mark.parametrize("name", RANDOM_MODELS)
def test_f32_is_the_cpus(name):
    assert errors(name, "cuda", "f32").max() < 1e-3


@pytest.mark.parametrize("name", RANDOM_MODELS)
def test_f16_and_int8_are_as_close_as_the_cpus_int8(name):
    allowed = errors(name, "cpu", "int8")
    for precision, share in (("f16", 0.5), ("int8", 1.5)):
        found = errors(name, "cuda", precision)
        assert found.mean() <= share * allowed.mean()
        assert found.max() <= 2 * share * allowed.max()


@pytest.mark.parametrize("name", RANDOM_MODELS)
@pytest.mark.parametrize("beam", [1, 4])
def test_running_ahead_changes_no_bit(name, beam):
    """With the lengths fixed, both orderings have the same rows at every step."""
    options = COMMON | {"device": "cuda", "precision": "f16", "beam": beam, "n_best": beam}
    options |= {"min_length": LENGTH, "max_length": LENGTH}
    stepwise = Tenure(WORK)
    stepwise.environment["TENURE_ORDERING"] = "serial"
    expected = stepwise.translate(MODELS / name, SOURCES, **options)
    assert tenure.translate(MODELS / name, SOURCES, **options) == expected
