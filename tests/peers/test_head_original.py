"""One update through each head, against the same update by pjreddie's Darknet."""

import numpy as np
import pytest
from head_cases import (
    COLUMNS,
    DETECTION,
    LABELS,
    REGION,
    ROWS,
    SCALES,
    YOLO,
    flat_labels,
    instances,
    iseg_lesson,
    values_for,
)
from head_rig import Rig, assert_close, section


def padded(values, size, filler=0):
    return [*values, *[filler] * (size - len(values))]


def boxes_case(name, options, most_boxes):
    rows = [[value for c, *box in own for value in (*box, c)] for own in LABELS]
    truths = [padded(row, 5 * most_boxes) for row in rows]
    return section(name, **options), values_for(name, options), {"labels": flat_labels()}, truths


def detection_case(options):
    side = options["side"]
    truths = np.zeros((len(LABELS), side, side, 1 + options["classes"] + 4))
    for sample, class_id, x, y, width, height in reversed(flat_labels()):
        scores = np.eye(options["classes"])[class_id]
        cell = [1, *scores, x * side % 1, y * side % 1, width, height]
        truths[sample, int(y * side), int(x * side)] = cell
    return *boxes_case("detection", options, 90)[:3], truths


def iseg_case():
    values = np.random.default_rng(2).normal(size=(3, 5, ROWS, COLUMNS))
    rows = [[value for c, mask in own for value in (c, *mask.ravel())] for own in instances()]
    truths = [padded(row, 90 * (1 + ROWS * COLUMNS), -1) for row in rows]
    return section("iseg", classes=2, ids=3), values, iseg_lesson(), truths


def targets_case(head):
    values = np.random.default_rng(3).normal(size=(2, 2, 1, 3))
    targets = np.array([[0, 1, 0, 0, 0, 1], [1, 0, 0, 0, 1, 0]])
    return head, values, {"targets": targets}, targets


CASES = {
    "yolo": boxes_case("yolo", YOLO, 90),
    "yolo with truth_thresh": boxes_case("yolo", YOLO | {"truth_thresh": 0.4}, 90),
    "region": boxes_case("region", REGION, 30),
    "region of YOLOv2": boxes_case(
        "region", REGION | SCALES | {"softmax": 1, "rescore": 1, "bias_match": 1}, 30
    ),
    "detection": detection_case(DETECTION),
    "detection of YOLOv1": detection_case(
        DETECTION | SCALES | {"softmax": 1, "sqrt": 1, "rescore": 1}
    ),
    "iseg": iseg_case(),
    "softmax": targets_case(section("softmax", groups=2, temperature=2)),
    "logistic": targets_case("[logistic]\n"),
    "sse": targets_case(section("cost", scale=0.5)),
    "L1": targets_case(section("cost", type="L1")),
}


@pytest.mark.parametrize("name", CASES)
def test_an_update_is_darknets(name, darknet, tmp_path):
    head, values, lesson, truths = CASES[name]
    rig = Rig(tmp_path, head, values)
    darknet.call("open", rig.cfg, rig.weights)
    if name.startswith("region"):
        darknet.call("connect_region")
    darknet.call("learn", rig.inputs, truths)
    darknet.call("save", tmp_path / "original.weights")
    expected = rig.deltas_in(tmp_path / "original.weights")

    deltas, loss = rig.learn(**lesson)
    if name.startswith("region"):
        # The factor that its backward has on a GPU.
        logistic = 1 / (1 + np.exp(-rig.values))
        activated = np.isin(np.arange(rig.values.shape[1]) % 8, [0, 1, 4])
        expected[:, activated] *= (logistic * (1 - logistic))[:, activated]
    else:
        assert loss == pytest.approx(darknet.call("loss"), rel=1e-5)
    assert_close(deltas, expected)
