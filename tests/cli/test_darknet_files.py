"""Cfgs and weights as people save them, and what they are told when one is wrong."""

import json
import re
import struct

import pytest
from harness import ROOT

TINY = ROOT / "tests" / "data" / "darknet"
CASE = json.loads((TINY / "expected" / "layers" / "alexeyab-shortcut-weights.json").read_text())
CFG = (TINY / CASE["cfg"]).read_text()
WEIGHTS = TINY / CASE["weights"]
INPUTS = json.dumps(CASE["inputs"])


@pytest.fixture
def cfg(tmp_path):
    def save(text):
        path = tmp_path / "net.cfg"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return save


VARIANTS = {
    "crlf": CFG.replace("\n", "\r\n"),
    "cr": CFG.replace("\n", "\r"),
    "byte order mark": "\ufeff" + CFG,
    "no last newline": CFG.strip(),
    "comments": "# größe\n; two\n" + CFG.replace("\n", " # was 75, [net] a=b\n"),
    "tight comments": CFG.replace("\n", "#1\n", 9).replace("filters=3\n", "filters=3;4\n"),
    "latin-1 comment": b"# gr\xf6\xdfe\n" + CFG.encode(),
    "spacing": CFG.replace("=", "\t= ").replace(",", " , ").replace("[", "  [ "),
    "no-break spaces": CFG.replace("=", "\u00a0=\u00a0"),
    "upper case": CFG.upper(),
    "aliases": CFG.replace("[net]", "[network]").replace("[convolutional]", "[conv]"),
    "repeated keys": re.sub(r"(filters=.*\n)", r"\1\1", CFG),
    "other numbers": CFG.replace("size=3", "size=+3.0").replace("-2,-3", "1,0,"),
    "a training's batch": CFG.replace("subdivisions=1", "subdivisions=16\ncutmix=1"),
}


@pytest.mark.parametrize("text", VARIANTS.values(), ids=VARIANTS)
def test_a_variant_gives_the_same_result(tenure, cfg, text):
    assert text != CFG
    result = tenure.run("forward", cfg(text), WEIGHTS, given=INPUTS)
    assert json.loads(result.output)[0] == pytest.approx(CASE["outputs"][0], abs=1e-4)
    assert result.messages == ""


# Below, spaces separate lines, and "!" marks the line that the message should name.
NET = "[net] width=8 height=6 channels=4 "
HALVED = NET + "[conv] [max] stride=2 "

FAULTS = [
    ("![conv] filters=2", "the first section should be [net], not [conv]"),
    ("!width=8 [net]", "is in no section"),
    ("![net] width=8 height=6 [avg]", "[net] has no channels"),
    ("![net] width=8 height=6 channels=3", "no layer to give an output"),
    (NET + "!inputs=5 [avg]", "inputs=5 is not the size of the 8x6x4 input"),
    (NET + "!policy=stpes [avg]", 'unknown policy "stpes"; did you mean steps?'),
    (NET + "!learning_rate=0,001 [avg]", "should be a number, written like 0.5"),
    (NET + "[avg] ![net]", "[net] may only be the first section"),
    (NET + "![convolutinal]", "unknown section [convolutinal]; did you mean [convolutional]?"),
    (NET + "![conv_lstm]", "does not support AlexeyAB's [conv_lstm]"),
    (NET + "![conv filters=2", "should be a section's name in [brackets]"),
    (NET + "[conv] !filters:2", "is not a [section] or a key=value"),
    (NET + "[conv] !activation=leeky", 'unknown activation "leeky"; did you mean leaky?'),
    (NET + "[conv] !activation=sigmoid", "the choices are linear, leaky, logistic"),
    (NET + "[conn] !activation=normalize_channels", "only a [convolutional]"),
    (NET + "[conv] !filters=two", "layer 0 [conv]: filters=two should be a whole number"),
    (NET + "[conv] !filters=", "filters= should be a whole number"),
    (NET + "[conv] !stride=0", "stride=0 should be a whole number from 1"),
    (NET + "[conv] !pad=true", "pad=true should be 0 or 1"),
    (NET + "[conv] !size=7", "a window of size 7 does not fit in its 8x6x4 input"),
    (NET + "[conv] filters=6 !groups=3", "groups=3 should divide both its 4 input channels"),
    (NET + "[conv] size=3 !dilation=2", "dilation=2 needs an odd size and pad=1"),
    (NET + "[conv] !coordconv=1", "coordconv=1 would change the result"),
    (NET + "[conv] !numload=1", "numload=1 would change the result"),
    (NET + "[max] [conv] !share_index=0", "which is a [maxpool]"),
    (NET + "[conv] filters=4 [conv] !share_index=0", "it needs 4 input channels, filters=4"),
    (NET + "[conv] filters=20 [yolo] classes=1 num=3 anchors=1,1,2,2,3,3", "filters=18"),
    (NET + "[route] !layers=-1", "no layer comes before this one"),
    (HALVED + "![route]", "it needs layers="),
    (HALVED + "[route] !layers=-1,2", "names 2, which is not an earlier layer. Those are 0 to 1"),
    (HALVED + "[route] !layers=-3", "names -3, which is not an earlier layer"),
    (HALVED + "[route] !layers=-1,,0", 'item 2 is ""'),
    (HALVED + "[route] !layers=-1,0 [conv]", "layer 1 is 4x3x1 and layer 0 is 8x6x1"),
    (HALVED + "[route] layers=0 !groups=2", "groups=2 should divide the 1 channels of layer 0"),
    (HALVED + "[route] layers=0 !group_id=1", "group_id=1 should be a whole number from 0 to 0"),
    (HALVED + "[shortcut] !from=0 activation=mish", "only pjreddie's fork adds layers"),
    (NET + "[conv] [max] stride_x=2 [shortcut] !from=0", "widths and heights should agree"),
    (HALVED + "[sam] !from=0", "layer 0 is 8x6x1 and the previous layer is 4x3x1"),
    (HALVED + "[sam] !from=0,1", "from should name one layer"),
    (HALVED + "[scale_channels] !from=0", "should be 1x1x1, not 4x3x1"),
    (NET + "[reorg] !stride=4", "stride=4 should divide the width and height"),
    (NET + "[conv] [reorg] !stride=2", "stride=2 needs a multiple of 4 channels, not 1"),
    (NET + "[upsample] !stride=0", "stride should not be 0"),
    (NET + "[upsample] !stride=-4", "stride=-4 should divide"),
    (NET + "[crop] !crop_width=9", "a crop of 9x1 is larger than its 8x6x4 input"),
    (NET + "[dropout] !probability=1", "at least 0 and below 1"),
    (NET + "[local] size=5 !pad=1", "here pad counts pixels"),
    (NET + "[crnn] hidden=2 !size=3", "its state should keep the size of its input"),
    (NET + "![deconv] padding=4", "its output would be empty"),
    (NET + "[softmax] !tree=absent.tree", "neither in the working directory nor beside the cfg"),
    (NET + "![upsample] stride=5000", "40000x30000x4, past the limit"),
    (NET + "[conn] output=99999 ![conn] output=99999", "past the limit of 4294967296 parameters"),
    (NET + "[avg] " * 4096 + "![avg]", "at most 4096 layers"),
    (NET + "[avg] " + "a=1 " * 256 + "!a=1", "at most 256 options"),
]

WARNINGS = [
    (NET + "[conv] !fliters=2", 'the unknown option "fliters" is ignored; did you mean filters?'),
    (NET + "!colour=red [avg]", 'the unknown option "colour" is ignored'),
    (NET + "[conv] filters=2 !filters=3", "filters=3 is ignored: as in Darknet, the one at line 6"),
    (NET + "[conv] size=3 pad=1 !padding=2", "padding=2 is ignored"),
    (NET + "!steps=10,20\t30 [avg]", "in steps is read as 2030. Is a comma missing?"),
    (NET + "[conv] !dontload=1", "dontload leaves this layer's weights untrained"),
    (NET + "[l2norm] [rnn] output=2 !hidden=3", "hidden=3 is ignored"),
]


def inspect(tenure, cfg, text, status):
    lines = text.split(" ")
    path = cfg("\n".join(line.removeprefix("!") for line in lines))
    messages = tenure.run("inspect", path, status=status).messages
    marked = [f"{number}:" for number, line in enumerate(lines, 1) if line[0] == "!"]
    assert f"{path}:{''.join(marked)}" in messages
    assert messages.count("\n") == 1
    return messages


@pytest.mark.parametrize(("text", "lesson"), FAULTS, ids=[lesson for _, lesson in FAULTS])
def test_a_fault_is_taught(tenure, cfg, text, lesson):
    assert lesson in inspect(tenure, cfg, text, status=1)


@pytest.mark.parametrize(("text", "lesson"), WARNINGS, ids=[lesson for _, lesson in WARNINGS])
def test_what_is_ignored_is_warned_of(tenure, cfg, text, lesson):
    assert lesson in inspect(tenure, cfg, text, status=0)


def test_warnings_do_not_flood(tenure, cfg):
    messages = tenure.run("inspect", cfg(CFG + "\n[avg]\nodd=1" * 100)).messages.splitlines()
    assert len(messages) == 21 and "more warnings" in messages[-1]


NOT_CFGS = {
    "it has no sections": "# nothing\n",
    "UTF-16 text; save it as UTF-8": CFG.encode("utf-16"),
    "binary": WEIGHTS.read_bytes(),
    "larger than the limit": CFG + "#" * (4 << 20),
}


@pytest.mark.parametrize(("lesson", "text"), NOT_CFGS.items(), ids=NOT_CFGS)
def test_what_is_not_a_cfg_is_named(tenure, cfg, lesson, text):
    assert lesson in tenure.run("forward", cfg(text), WEIGHTS, given=INPUTS, status=1).messages


def with_float(data, index, value):
    at = 20 + 4 * index
    return data[:at] + struct.pack("<f", value) + data[at + 4 :]


# Layer 0 has 8 biases, scales, means and variances and 216 weights; layer 1 has 160 values.
NORMED = TINY / "models" / "layers" / "alexeyab-conv-groups-bn"
WHOLE = NORMED.with_suffix(".weights").read_bytes()
BAD_WEIGHTS = {
    "its 0 bytes end inside the header": b"",
    "it ends before byte 20": WHOLE[:18],
    "it has 826 bytes of 1652, and runs out in layer 0 [convolutional]": WHOLE[:826],
    "runs out in layer 1 [convolutional]": WHOLE[:-1],
    "It may be a backbone": WHOLE[: 20 + 4 * 248],
    "too long: it has 1660 bytes": WHOLE + bytes(8),
    "a value of weights is not finite": with_float(WHOLE, 40, float("nan")),
    "a value of variances is negative": with_float(WHOLE, 24, -1),
    "a Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\n",
    "this is a picture": b"\x89PNG" + bytes(99),
    "a web page": b"<!DOCTYPE html><html></html>",
    "this is text": CFG.encode(),
}


@pytest.mark.parametrize(("lesson", "data"), BAD_WEIGHTS.items(), ids=BAD_WEIGHTS)
def test_bad_weights_are_taught(tenure, tmp_path, lesson, data):
    path = tmp_path / "net.weights"
    path.write_bytes(data)
    result = tenure.run("forward", NORMED.with_suffix(".cfg"), path, given=INPUTS, status=1)
    assert f"{path}: " in result.messages and lesson in result.messages


def test_a_guess_at_the_order_of_gates_is_told(tenure, tmp_path):
    model = TINY / "models" / "layers" / "alexeyab-gru"
    path = tmp_path / "old.weights"
    path.write_bytes(
        struct.pack("<4i", 0, 1, 0, 0) + model.with_suffix(".weights").read_bytes()[20:]
    )
    arguments = "forward", model.with_suffix(".cfg"), path
    assert (
        "nothing says which fork stored this [gru]" in tenure.run(*arguments, given="[]").messages
    )
    assert tenure.run(*arguments, "--fork", "alexeyab", given="[]").messages == ""
