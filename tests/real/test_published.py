"""Published checkpoints: f32 against transformers, and int8 against f32."""

from unittest import mock

import pytest
import reference
import references
import sacrebleu
from harness import ntrex
from references import BART, MAX_NEW_TOKENS, NLLB, TRANSLATORS

NEAR_TIE = 1e-3  # in log-probability
TO_GERMAN = {"source": "en", "target": "de", "max_length": MAX_NEW_TOKENS}


def greedy_margin(model, source, ours, theirs):
    """How far apart transformers puts the two tokens at which the outputs part."""
    at = next(at for at, pair in enumerate(zip(ours, theirs, strict=False)) if pair[0] != pair[1])
    row = reference.next_log_probabilities(model, source, theirs[:at])[-1]
    return abs(row[ours[at]] - row[theirs[at]]).item()


def beam_margin(model, source, ours, theirs, options):
    """The closest call in transformers' search that decided the fate of either hypothesis: at the
    edge of the beam in some step, or between the two once they have finished."""
    beams, end = options["num_beams"], model.generation_config.eos_token_id
    margins = []
    choose = model._get_top_k_continuations

    def watch(**arguments):
        scores, sequences, _ = chosen = choose(**arguments)
        step = arguments["cur_len"]
        ranked = [row[1 : step + 1] for row in sequences[0].tolist()]
        for tokens in (ours[:step], theirs[:step]):
            if tokens in ranked:
                rivals = [
                    at for at, row in enumerate(ranked) if row[-1] != end or tokens[-1] == end
                ]
                edge = rivals[beams - 1 : beams + 1]
                if len(edge) == 2 and ranked.index(tokens) in edge:
                    margins.append((scores[0, edge[0]] - scores[0, edge[1]]).item())
        return chosen

    with mock.patch.object(model, "_get_top_k_continuations", watch):
        [finished] = reference.generate(model, [source], num_return_sequences=beams, **options)
    scores = [h["score"] for h in finished if h["tokens"] in (ours, theirs)]
    if len(scores) == 2:
        margins.append(scores[0] - scores[1])
    return min(margins, default=float("inf"))


@pytest.mark.parametrize("beam", [1, 4])
@pytest.mark.parametrize("name", [*TRANSLATORS, BART])
def test_f32_gives_transformers_tokens(tenure, report, name, beam):
    folder = references.model_folder(name)
    expected = references.expected_tokens(name, beam)
    options = {} if name == BART else TO_GERMAN
    results = tenure.translate(folder, references.inputs(name), beam=beam, **options)
    found = [result["tokens"] for result in results]
    differing = [at for at, tokens in enumerate(expected) if found[at] != tokens]
    report(f"{name}, beam {beam}: {len(found) - len(differing)} of {len(found)} equal")
    assert len(differing) <= 0.01 * len(found), f"inputs {differing} differ"

    sources, generation = references.problem(name)
    for at in differing:
        model = reference.load(folder)
        if beam == 1:
            margin = greedy_margin(model, sources[at], found[at], expected[at])
        else:
            generation["num_beams"] = beam
            margin = beam_margin(model, sources[at], found[at], expected[at], generation)
        report(f"input {at} differs on a margin of {margin:.1e}")
        assert margin < NEAR_TIE


@pytest.mark.parametrize("name", TRANSLATORS)
def test_int8_keeps_the_chrf_of_f32(tenure, report, name):
    folder = references.model_folder(name)
    chrf = {}
    for precision in ("f32", "int8"):
        results = tenure.translate(
            folder, ntrex("eng", 1000), beam=1, precision=precision, **TO_GERMAN
        )
        texts = [result["text"] for result in results]
        chrf[precision] = sacrebleu.corpus_chrf(texts, [ntrex("deu", 1000)]).score
    report(f"{name}: chrF {chrf['f32']:.2f} at f32, {chrf['int8']:.2f} at int8")
    assert abs(chrf["int8"] - chrf["f32"]) <= 0.3


@pytest.mark.parametrize("beam", [1, 4])
@pytest.mark.parametrize("name", TRANSLATORS)
def test_int8_does_not_depend_on_batch_or_threads(tenure, report, name, beam):
    folder, lines = references.model_folder(name), ntrex("eng", 40)
    options = {"precision": "int8", "beam": beam, **TO_GERMAN}
    alone = tenure.translate(folder, lines, batch=1, threads=1, **options)
    layouts = [(5, 2), (32, 1), (64, 3)]
    for batch, threads in layouts:
        assert tenure.translate(folder, lines, batch=batch, threads=threads, **options) == alone
    report(f"{name}, beam {beam}: tokens and scores equal at (batch, threads) {[(1, 1), *layouts]}")


def test_nllb_reads_traditional_chinese(tenure, report):
    folder = references.model_folder(NLLB)
    [result] = tenure.translate(
        folder, ["今天天氣很好"], source="zho_Hant", target="eng_Latn", precision="int8"
    )
    report(result["text"])
    text = result["text"].lower()
    assert "today" in text
    assert "weather" in text or "day" in text.replace("today", "")
    assert any(word in text for word in ("nice", "good", "fine", "great", "beautiful"))
