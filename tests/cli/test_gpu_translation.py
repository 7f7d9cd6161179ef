"""The program translating with --device cuda, on the fake driver."""

import json
import shutil
import struct

import pytest
from harness import FIXTURES, hypotheses
from program import GERMAN, NLLB, SOURCES, T5, TO_GERMAN, TRANSLATE, cases

FIREFOX = FIXTURES / "tiny-firefox"
ON_THE_GPU = ("--device", "cuda")

pytestmark = pytest.mark.usefixtures("fake_driver")


@pytest.mark.parametrize("precision", ["f32", "f16", "int8"])
def test_it_gives_transformers_text(tenure, tmp_path, precision):
    tenure.environment["FAKE_CUDA_REPORT"] = str(tmp_path / "counts.json")
    arguments = ("translate", "-m", NLLB, "-f", "en", "-t", "de", "--precision", precision)
    assert tenure.lines(*arguments, *ON_THE_GPU, given=SOURCES[:2]) == GERMAN[:2]
    counts = json.loads((tmp_path / "counts.json").read_text())
    assert counts["graph_launches"] > 0
    assert counts["device_synchronizes"] == 0


@pytest.mark.parametrize("search, beam", [("greedy", 1), ("beam4", 4)])
def test_a_firefox_model_gives_numpys_scores(tenure, search, beam):
    expected = cases(FIREFOX)[:2]
    arguments = ("translate", "-m", FIREFOX, *TO_GERMAN, "--json", "--beam", beam, *ON_THE_GPU)
    lines = tenure.lines(*arguments, given=[case["source"] for case in expected])
    for found, case in zip(map(json.loads, lines), expected, strict=True):
        assert found["tokens"] == case[search]["tokens"]
        assert found["token_scores"] == pytest.approx(case[search]["token_scores"], abs=1e-4)


@pytest.mark.parametrize(
    "choice", [(), ("--beam", 3, "--n-best", 3), ("--prefix", "ein"), ("--precision", "int8")]
)
def test_words_are_aligned_as_on_the_cpu(tenure, tmp_path, choice):
    tenure.environment["FAKE_CUDA_REPORT"] = str(tmp_path / "counts.json")
    arguments = ("translate", "-m", FIREFOX, "--align", *choice)
    if "--precision" not in choice:
        arguments += ("--precision", "f32")

    def words(*device):
        results = map(json.loads, tenure.lines(*arguments, *device, given=SOURCES[:3]))
        return [each["words"] for result in results for each in hypotheses(result)]

    expected = words()
    assert all(expected)
    assert words(*ON_THE_GPU) == expected
    counts = json.loads((tmp_path / "counts.json").read_text())
    assert counts["graph_launches"] > 0


def test_a_shortlist_adds_no_weights(tenure, tmp_path):
    without = shutil.copytree(FIREFOX, tmp_path / "plain", ignore=shutil.ignore_patterns("lex.*"))
    arguments = ("--memory", "--json", "--precision", "int8", *ON_THE_GPU)
    listed, plain = (
        json.loads(tenure.run("inspect", model, *arguments).output) for model in (FIREFOX, without)
    )
    assert "shortlist" in {entry["name"] for entry in listed["memory"]}
    assert "shortlist" not in {entry["name"] for entry in plain["memory"]}
    assert listed["weights_bytes"] == plain["weights_bytes"]


def test_the_profile_is_by_kernel(tenure):
    result = tenure.run(*TRANSLATE, *ON_THE_GPU, "--profile", SOURCES[0])
    assert result.output == GERMAN[0] + "\n"
    assert "rank_logits" in result.messages


def test_inspect_shows_where_the_memory_is(tenure):
    report = json.loads(tenure.run("inspect", NLLB, "--memory", "--json", *ON_THE_GPU).output)
    buffers = {(entry["name"], entry["kind"]): entry["bytes"] for entry in report["memory"]}
    assert buffers["packed weights", "device"] == report["weights_bytes"]
    assert buffers["tokenizer", "host"] > 0
    assert {kind for _, kind in buffers} == {"host", "device"}


@pytest.mark.parametrize("choice", [("--fast",), ("--precision", "int4")])
def test_four_bit_weights_are_refused(tenure, choice):
    result = tenure.run("translate", "-m", NLLB, *ON_THE_GPU, *choice, "the cat.", status=1)
    assert "cuda:0 does not compute in int4" in result.messages


def test_a_weight_that_f16_cannot_hold_is_named(tenure, tmp_path):
    weights = shutil.copytree(T5, tmp_path / "t5") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + struct.pack("<f", 1e5))
    arguments = ("inspect", weights.parent, "--memory", *ON_THE_GPU, "--precision")
    tenure.run(*arguments, "f32")
    messages = tenure.run(*arguments, "f16", status=1).messages
    assert "shared.weight holds a value too large for f16; choose f32 or int8" in messages
