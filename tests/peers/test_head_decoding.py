"""The boxes and classes that each head reports, against the rules in head_rules.py."""

import json
import subprocess

import head_rules as rules
import numpy as np
import pytest
from darknet_binding import PROGRAM, write_weights
from head_cases import ANCHORS, COLUMNS, DETECTION, REGION, ROWS, YOLO, values_for
from head_rig import PARENTS, TREE, section
from PIL import Image

STRIDE, PICTURE, THRESHOLD = 4, (50, 30), 0.2
WITH_TREE = {"classes": len(PARENTS), "tree": "classes.tree"}


def run(folder, command, head, values, fork, *arguments):
    """The head is given `values`, which are the biases of an unshared filter with no weights."""
    channels, rows, columns = values.shape
    (folder / "classes.tree").write_text(TREE)
    (folder / "head.cfg").write_text(
        section("net", width=STRIDE * columns, height=STRIDE * rows, channels=3)
        + section("local", filters=channels, size=1, stride=STRIDE, activation="linear")
        + head
    )
    write_weights(folder / "head.weights", np.append(values, np.zeros(3 * values.size)), fork)
    Image.new("RGB", PICTURE).save(folder / "picture.png")
    files = [folder / name for name in ("head.cfg", "head.weights", "picture.png")]
    line = [PROGRAM, command, *files, "--json", "--fork", fork, *arguments]
    return json.loads(subprocess.run(line, check=True, stdout=subprocess.PIPE).stdout)


def check_boxes(folder, name, options, fork, values, sightings):
    flags = "--resize", "stretch", "--nms", "none", "--threshold", str(THRESHOLD)
    found = run(folder, "detect", section(name, **options), values, fork, *flags)["detections"]
    expected = sorted((s for s in sightings if s[1] > THRESHOLD), key=lambda s: -s[1])
    assert len(expected) > 3
    assert [box["class_id"] for box in found] == [class_id for class_id, _, _ in expected]
    for box, (_, confidence, (x, y, width, height)) in zip(found, expected, strict=True):
        corner = np.multiply([x - width / 2, y - height / 2, width, height], [*PICTURE, *PICTURE])
        assert box["confidence"] == pytest.approx(confidence, abs=1e-4)
        assert box["box"] == pytest.approx(corner, abs=0.01)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("yolo", {}),
        ("yolo", {"scale_x_y": 1.2}),
        ("yolo", {"scale_x_y": 2, "new_coords": 1}),
        ("Gaussian_yolo", {"scale_x_y": 1.1}),
    ],
)
def test_yolo_boxes(tmp_path, name, options):
    options = YOLO | options | {"anchors": np.multiply(ANCHORS, STRIDE)}
    values, size = values_for(name, options)[0], (STRIDE * COLUMNS, STRIDE * ROWS)
    head = rules.Yolo(values, options, "alexeyab", name != "yolo", size)
    check_boxes(tmp_path, name, options, "alexeyab", values, head.sightings())


@pytest.mark.parametrize("fork", ["pjreddie", "alexeyab"])
@pytest.mark.parametrize("options", [{}, {"softmax": 1}, WITH_TREE])
def test_region_boxes(tmp_path, fork, options):
    values = 2 * values_for("region", REGION | options)[0]
    sightings = rules.Region(values, REGION | options, fork).sightings(THRESHOLD)
    check_boxes(tmp_path, "region", REGION | options, fork, values, sightings)


@pytest.mark.parametrize("options", [{}, {"softmax": 1, "sqrt": 1}])
def test_detection_boxes(tmp_path, options):
    values = values_for("detection", DETECTION)[0]
    sightings = rules.Detection(values, DETECTION | options).sightings()
    check_boxes(tmp_path, "detection", DETECTION | options, "pjreddie", values, sightings)


def test_a_box_too_large_for_a_float_is_dropped(tmp_path):
    values = np.full((6, 1, 2), 3.0)
    values[2, 0, 0] = 100
    found = run(tmp_path, "detect", section("yolo", classes=1, anchors=[1, 1]), values, "alexeyab")
    assert len(found["detections"]) == 1


def test_a_leaf_of_a_tree_is_as_likely_as_its_whole_path(tmp_path):
    values = np.random.default_rng(6).normal(size=(len(PARENTS), 1, 1))
    scores = rules.tree_softmax(values.ravel())
    nodes = [node for node in range(len(PARENTS)) if node not in PARENTS]
    expected = sorted(((scores[rules.lineage(node)].prod(), node) for node in nodes), reverse=True)
    head = section("softmax", tree="classes.tree")
    found = run(tmp_path, "classify", head, values, "pjreddie", "--top", "5")["classes"]
    assert [entry["class_id"] for entry in found] == [node for _, node in expected[:5]]
    confidences = [entry["probability"] for entry in found]
    assert confidences == pytest.approx([probability for probability, _ in expected[:5]], abs=1e-4)
