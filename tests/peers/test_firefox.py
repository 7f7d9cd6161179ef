"""Firefox's models against their equations in NumPy: each size, and each search option."""

import json

import marian_numpy
import numpy as np
import pytest
from harness import FIXTURES, assert_same, hypotheses
from marian_seeded import LENGTH, LINES, SPLIT, Seeded, translate, vocabulary, write

PLAIN = {"byte_fallback": False}
# The three published sizes, with each way that they have of pairing vocabularies and embeddings.
SIZES = {
    "tiny": lambda: Seeded(256, 1536, (6, 2), [vocabulary("en", "de", **PLAIN)]),
    "base-memory": lambda: Seeded(
        384, 1536, (6, 4), [vocabulary("en", **PLAIN), vocabulary("de")], **SPLIT
    ),
    "base": lambda: Seeded(512, 2048, (6, 2), [vocabulary("en"), vocabulary("de")]),
}
OTHERS = {
    "one-vocabulary-two-tables": SPLIT,
    "untied-output": {"tied_embeddings_all": False, "tied_embeddings_src": True},
    "untied-output-f32": {"tied_embeddings_all": False, "kind": "f32"},
    "no-output-bias": {"output_omit_bias": True},
    "swish": {"transformer_ffn_activation": "swish"},
    "gelu": {"transformer_ffn_activation": "gelu"},
    "narrower-decoder": {"transformer_decoder_dim_ffn": 33},
    "f32": {"kind": "f32"},
    "f16": {"kind": "f16"},
    "intgemm16": {"kind": "intgemm16"},
}
STEERING = {
    "plain": {},
    "min-length": {"min_length": 6},
    "max-length": {"max_length": 3},
    "repetition-penalty": {"repetition_penalty": 1.2},
    "no-repeat-1": {"no_repeat_ngram": 1},
    "no-repeat-2": {"no_repeat_ngram": 2},
    "prefix": {"prefix": "eine riesige"},
}
TRANSLATIONS = ["die Katze sieht 7 Vögel.", "猫", "ein Auto"]


def assert_scores(tenure, model, folder):
    """Scoring uses every row, whatever the shortlist has."""
    expected = []
    for line, translation in zip(LINES, TRANSLATIONS, strict=True):
        tokens = [*model.reference.target.encode(translation), marian_numpy.END]
        scores = model.sentence(line, False, ()).token_scores(tokens)
        expected.append([{"tokens": tokens, "token_scores": scores, "score": np.mean(scores)}])
    assert_same(tenure.score(folder, LINES, TRANSLATIONS), expected)


@pytest.mark.parametrize("size", SIZES)
def test_each_published_size(tenure, tmp_path, size):
    model = SIZES[size]()
    folder = write(tmp_path, model.files())
    assert tenure.tokenize(folder, LINES) == list(map(model.reference.source_ids, LINES))
    model.check(tenure, folder)
    assert_same(translate(tenure, folder, beam=2, n_best=2), model.expected(2))
    assert_scores(tenure, model, folder)

    exact, rounded = (
        tenure.score(folder, LINES, TRANSLATIONS, precision=p) for p in ("f32", "int8")
    )
    for a, b in zip(exact, rounded, strict=True):
        assert b["score"] == pytest.approx(a["score"], rel=0.05)
    together = translate(tenure, folder, precision="int8", beam=2, threads=3)
    alone = translate(tenure, folder, LINES[::-1], precision="int8", beam=2, threads=1, batch=1)
    assert alone == together[::-1]
    tenure.remove_cache()


@pytest.mark.parametrize("name", OTHERS)
def test_other_settings_and_types(tenure, tmp_path, name):
    model = Seeded(36, 70, (2, 2), [vocabulary("en", "de")], heads=3, **OTHERS[name])
    model.check(tenure, write(tmp_path, model.files()))


@pytest.fixture(scope="module", params=["rnn", "self-attention"])
def model(request):
    vocabularies = [vocabulary("en"), vocabulary("de", **PLAIN)]
    settings = {"transformer_decoder_autoreg": request.param, **SPLIT}
    end = 7 if request.param == "rnn" else 5  # so that some translations end, and some are cut
    return Seeded(96, 130, (2, 3), vocabularies, heads=2, end=end, **settings)


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    return write(tmp_path_factory.mktemp("firefox"), model.files())


@pytest.mark.parametrize("shortlist", [True, False], ids=["shortlist", "every-row"])
@pytest.mark.parametrize("beam", [1, 4])
@pytest.mark.parametrize("name", STEERING)
def test_search_options(tenure, model, folder, name, beam, shortlist):
    options = STEERING[name]
    results = translate(
        tenure, folder, beam=beam, n_best=beam, no_shortlist=not shortlist, **options
    )
    # As in transformers, a greedy search defines no score once its logits are changed.
    scores = beam > 1 or name in ("plain", "max-length", "prefix")
    assert_same(results, model.expected(beam, shortlist, **options), scores)


def test_the_lines_tell_the_options_apart(model):
    """Otherwise a search that ignored an option could pass."""
    settings = [*STEERING.values(), {"shortlist": False}, {"length_penalty": 0}]
    outputs = {
        str([[each["tokens"] for each in line] for line in model.expected(4, **options)])
        for options in settings
    }
    assert len(outputs) == len(settings)


@pytest.mark.parametrize("penalty", [0, 2])
def test_length_penalty(tenure, model, folder, penalty):
    results = translate(tenure, folder, beam=4, n_best=4, length_penalty=penalty)
    assert_same(results, model.expected(4, length_penalty=penalty))


def test_suppression(tenure, model, folder):
    firsts = {best["tokens"][0] for best, *_ in model.expected(4)} - {marian_numpy.END}
    pieces = model.reference.target.id_to_piece(sorted(firsts))
    results = translate(tenure, folder, beam=4, n_best=4, suppress=pieces)
    assert pieces
    assert_same(results, model.expected(4, suppress=pieces))


def test_scoring(tenure, model, folder):
    assert_scores(tenure, model, folder)


@pytest.mark.parametrize("shortlist", [True, False], ids=["shortlist", "every-row"])
def test_samples_are_among_the_likeliest(tenure, model, folder, shortlist):
    options = {"sample": True, "top_k": 3, "n_best": 6, "seed": 5, "no_shortlist": not shortlist}
    results = translate(tenure, folder, **options)
    ranks = set()
    for line, result in zip(LINES, results, strict=True):
        sentence = model.sentence(line, shortlist, ())
        for tokens in (drawn["tokens"] for drawn in hypotheses(result)):
            for i, token in enumerate(tokens):
                logits = marian_numpy.steer(sentence.logits(tokens[:i]), [])
                ranks.add(int((logits > logits[token]).sum()))
    assert ranks == {0, 1, 2}
    assert translate(tenure, folder, LINES[::-1], batch=1, threads=1, **options) == results[::-1]


def test_streaming_writes_the_greedy_translation(tenure, model, folder):
    arguments = ["--precision", "f32", "--lines", "--stream", "--max-length", LENGTH]
    output = tenure.run("translate", "-m", folder, *arguments, lines=LINES).stdout
    texts = [model.reference.target.decode(best["tokens"]) for [best] in model.expected()]
    assert output.splitlines() == [text.strip() for text in texts]


def test_only_an_ssru_is_known_to_align(tenure, model, folder):
    info = json.loads(tenure.run("inspect", folder, "--json").stdout)
    assert (info["family"], info["format"], info["has_shortlist"]) == ("bergamot", "marian", True)
    assert info["aligns_words"] == (model.settings["transformer-decoder-autoreg"] == "rnn")
    assert info["parameters"] == sum(value.size for value in model.weights.values())


def test_special_tokens_in_a_text_are_only_text(tenure, model, folder):
    lines = ["a </s> b<unk>", ">>deu<< <s> <0x41>", " \u3000\ufb01 "]
    assert tenure.tokenize(folder, lines) == list(map(model.reference.source_ids, lines))


def test_bytes_are_decoded(tenure, tmp_path):
    folder = write(
        tmp_path, Seeded(8, 8, (1, 1), [vocabulary("en"), vocabulary("de")], heads=2).files()
    )
    [result] = translate(tenure, folder, ["a"], prefix="猫 €5", max_length=20)
    assert result["text"].startswith("猫 €5")


@pytest.mark.parametrize(("search", "beam"), [("greedy", 1), ("beam4", 4)])
def test_recorded_translations(tenure, search, beam):
    cases = json.loads((FIXTURES / "tiny-firefox/expected.json").read_text(encoding="utf-8"))
    lines = [case["source"] for case in cases]
    results = tenure.translate(FIXTURES / "tiny-firefox", lines, beam=beam)
    assert_same(results, [[case[search]] for case in cases])
    assert [result["text"] for result in results] == [case[search]["text"] for case in cases]
