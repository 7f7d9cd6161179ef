"""Models by name, from a mock hub on the loopback interface."""

import json

import pytest
from mock_hub import COMMIT, NAME, Hub
from package_support import run_python
from program import GERMAN, MARIAN, SOURCES, T5

SCRIPT = """
    import sys, tenure
    for model, target in zip(sys.argv[2::2], sys.argv[3::2]):
        try:
            translator = tenure.Translator(model, "en", target, precision="f32")
            print(translator.translate(sys.argv[1]), translator.__reduce__()[1][1])
        except tenure.Error as failure:
            print(type(failure).__name__)
"""
TRANSLATED = f"{GERMAN[0]} {NAME}@{COMMIT}"


@pytest.fixture
def translate(tmp_path):
    def run(hub, *models_and_targets, offline="0", **more):
        settings = {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path / "hub")}
        settings |= {"HF_ENDPOINT": hub.url, "HF_HUB_OFFLINE": offline, "no_proxy": "127.0.0.1"}
        settings |= {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"}
        return run_python(SCRIPT, SOURCES[0], *models_and_targets, **settings | more)

    return run


def fetched(hub):
    return set(hub.downloads())


def test_only_what_is_needed_is_fetched_and_only_once(translate):
    with Hub(T5) as hub:
        needed = {name for name in hub.files if not name.startswith("expected")}
        hub.files |= {"pytorch_model.bin": b"unused", "onnx/model.onnx": b"unused"}
        assert translate(hub, NAME, "de") == [TRANSLATED]
        assert fetched(hub) == needed
        hub.requests.clear()
        assert translate(hub, NAME, "de", f"{NAME}@{COMMIT}", "de") == [TRANSLATED] * 2
        assert hub.requests == []


def test_a_wrong_language_costs_no_weights(translate):
    with Hub(MARIAN) as hub:
        assert translate(hub, NAME, "Klingon") == ["LanguageError"]
        assert "config.json" in fetched(hub) and "pytorch_model.bin" not in fetched(hub)
        hub.requests.clear()
        assert translate(hub, NAME, "de", offline="1") == ["FileError"]
        assert hub.requests == []


def test_shards_are_fetched_and_a_generation_config_is_optional(translate):
    with Hub(T5) as hub:
        del hub.files["generation_config.json"]
        weights = hub.files.pop("model.safetensors")
        names = json.loads(weights[8 : 8 + int.from_bytes(weights[:8], "little")])
        index = {name: "part.safetensors" for name in names if name != "__metadata__"}
        hub.files["part.safetensors"] = weights
        hub.files["model.safetensors.index.json"] = json.dumps({"weight_map": index}).encode()
        assert translate(hub, NAME, "de") == [TRANSLATED]
        assert translate(hub, NAME, "de", offline="1") == [TRANSLATED]


def test_an_index_cannot_name_a_file_outside_the_snapshot(translate):
    with Hub(T5) as hub:
        del hub.files["model.safetensors"]
        hub.files["model.safetensors.index.json"] = b'{"weight_map": {"a": "../../a.safetensors"}}'
        assert translate(hub, NAME, "de") == ["FormatError"]


def test_an_outage_is_waited_out(translate):
    with Hub(T5) as hub:
        hub.failures = [(None, {}), (429, {"Retry-After": 2})]
        assert translate(hub, NAME, "de") == [TRANSLATED]
        first, second, third = (request.time for request in hub.requests[:3])
        assert second - first >= 0.45 and third - second >= 1.95


def test_a_failed_file_is_tried_again(translate):
    with Hub(T5) as hub:
        hub.failing, hub.failures = "model.safetensors", [(429, {})]
        assert translate(hub, NAME, "de") == [TRANSLATED]


def test_a_truncated_blob_is_fetched_again(translate, tmp_path):
    with Hub(T5) as hub:
        translate(hub, NAME, "de")
        [path] = tmp_path.glob("hub/*/snapshots/*/model.safetensors")
        path.write_bytes(path.read_bytes()[:1000])
        assert translate(hub, NAME, "de", offline="1") == ["FormatError"]
        assert translate(hub, NAME, "de") == [TRANSLATED]


def test_what_stays_on_this_machine(translate):
    with Hub(T5) as hub:
        assert translate(hub, "models/x.tenure", "de", "a/x.npz", "de") == ["NotFoundError"] * 2
        assert translate(hub, NAME, "de", TRANSFORMERS_OFFLINE="1") == ["FileError"]
        assert hub.requests == []
        assert translate(hub, NAME, "de", HF_TOKEN="hf_example") == [TRANSLATED]
        assert not any("Authorization" in request.headers for request in hub.requests)
