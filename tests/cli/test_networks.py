"""forward, and inspect for a cfg."""

import json

import pytest
from probes import fixed_detector, net, write_network

LINEAR = "[net]\ninputs=2\n[connected]\noutput=1\nactivation=linear\n"


@pytest.fixture
def linear(tmp_path):
    return write_network(tmp_path, LINEAR, [0.5, 2, -3])


def test_forward_runs_each_input(tenure, tmp_path, linear):
    assert json.loads(tenure.run("forward", *linear, given="[[1, 0], [0.25, 1e1]]").output) == [
        [2.5],
        [-29],
    ]
    assert tenure.run("forward", *linear, given="[]").output == "[]\n"
    assert tenure.run("forward", *linear, given="[[3e38, 0]]").output == "[[null]]\n"
    (tmp_path / "in").write_bytes(b"\xef\xbb\xbf[\r\n [1, 1]\r\n]\r\n")
    tenure.run("forward", *linear, "-i", tmp_path / "in", "-o", tmp_path / "out")
    assert json.loads((tmp_path / "out").read_text()) == [[-0.5]]


def test_forward_keeps_the_recurrent_state(tenure, tmp_path):
    cfg = "[net]\ninputs=1\n[rnn]\noutput=1\nactivation=linear\n"
    adder = write_network(tmp_path, cfg, [0, 1] * 3)
    assert json.loads(tenure.run("forward", *adder, given="[[1],[2],[4]]").output) == [
        [1],
        [3],
        [7],
    ]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("", "not JSON"),
        ("[[1, 2],\n [1, 2,]]", "line 2, column 8"),
        ("[[NaN, 1]]", "not JSON"),
        ('{"inputs": []}', "an array of inputs"),
        ("[1, 2]", "input 1 is not an array"),
        ("[[1, 2], [1]]", "input 2 has 1 values, but the network takes 2"),
        ('[[1, "2"]]', "input 1, value 2"),
        ("[[1e39, 2]]", "input 1, value 1"),
    ],
)
def test_forward_refuses_bad_input(tenure, linear, given, message):
    result = tenure.run("forward", *linear, given=given, status=1)
    assert message in result.messages and result.output == ""


def test_inspect_describes_a_cfg(tenure, tmp_path):
    cfg, weights = fixed_detector(tmp_path)
    report = json.loads(tenure.run("inspect", cfg, "--json", "--size", "64x32").output)
    assert (report["weights_bytes"], report["outputs"]) == (weights.stat().st_size, 7)
    assert report["input"] == {"width": 64, "height": 32, "channels": 3}
    layers = [(layer["type"], layer["line"], layer["parameters"]) for layer in report["layers"]]
    assert layers == [("avgpool", 5, 0), ("convolutional", 6, 28), ("yolo", 9, 0)]
    text = tenure.run("inspect", cfg.rename(tmp_path / "model.txt"), weights).output
    rows = [line.split() for line in text.splitlines()]
    assert "1 6 convolutional 1 x 1 x 7 28".split() in rows and ["fork", "alexeyab"] in rows


def test_inspect_checks_the_weights(tenure, linear):
    cfg, weights = linear
    weights.write_bytes(weights.read_bytes()[:-4])
    assert str(weights) in tenure.run("inspect", cfg, weights, status=1).messages


def test_inspect_lists_owners_and_lenders(tenure, tmp_path):
    cfg, _ = write_network(tmp_path, net(8, 8) + "[convolutional]\nfilters=4\n[dropout]\n")
    buffers = json.loads(tenure.run("inspect", cfg, "--memory", "--json").output)["memory"]
    [dropout] = [entry for entry in buffers if entry["layer"] == 1]
    assert dropout["borrowed"] and dropout["resized"] and dropout["bytes"] == 8 * 8 * 4 * 4
    [weights] = [entry for entry in buffers if entry["layer"] == 0 and "weights" in entry["name"]]
    assert not weights["borrowed"] and not weights["resized"] and weights["kind"] == "host"
    text = tenure.run("inspect", cfg, "--memory").output
    assert f"lent by {dropout['owner']}" in text
    owned = sum(entry["bytes"] for entry in buffers if not entry["borrowed"])
    assert text.split()[-1] == str(owned)
    training = tenure.run("inspect", cfg, "--memory", "--trainable").output
    assert int(training.split()[-1]) > owned


def test_inspect_allocates_no_weights(tenure, tmp_path):
    cfg, _ = write_network(tmp_path, "[net]\ninputs=60000\n[connected]\noutput=60000\n")
    report = json.loads(tenure.run("inspect", cfg, "--memory", "--json").output)
    assert report["weights_bytes"] == 20 + 4 * 60000 * 60001


def test_warnings_go_to_standard_error(tenure, tmp_path):
    cfg, _ = write_network(tmp_path, LINEAR + "colour=blue\n")
    result = tenure.run("inspect", cfg, "--json")
    assert "warning" in result.messages and "colour" in result.messages
    assert json.loads(result.output)["outputs"] == 1
