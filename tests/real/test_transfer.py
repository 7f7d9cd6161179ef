"""Validating and fine-tuning a published detector."""

import json
import shutil
import subprocess

import pytest
from harness import PROGRAM, data_path
from make_shapes import write_dataset

MODEL = "darknet/models/yolo-fastest-1.1"
FIRST_HEAD = 120  # the first layer whose size depends on the classes


def last_object(*arguments):
    command = [PROGRAM, *map(str, arguments), "--json"]
    return json.loads(subprocess.check_output(command, text=True).splitlines()[-1])


@pytest.mark.parametrize("resize", ["stretch", "letterbox"])
def test_darknets_own_detections_score_in_full_as_labels(tmp_path, resize):
    results = json.loads(data_path("darknet/expected/yolo-fastest-1.1.json").read_text())["results"]
    results = [result for result in results if result["resize"] == resize]
    for result in results:
        picture = tmp_path / result["image"]
        shutil.copy(data_path(f"darknet/images/{picture.name}"), picture)
        across, down = result["image_size"]
        with open(picture.with_suffix(".txt"), "w") as labels:
            for found in result["detections"]:
                left, top, width, height = found["box"]
                centre = (left + width / 2) / across, (top + height / 2) / down
                size = min(width / across, 1), min(height / down, 1)
                print(found["class_id"], *centre, *size, file=labels)
    (tmp_path / "valid").write_text("\n".join(result["image"] for result in results))
    (tmp_path / "coco.data").write_text("valid=valid\n")
    model = data_path(MODEL + ".cfg"), data_path(MODEL + ".weights")
    report = last_object("validate", tmp_path / "coco.data", *model, "--resize", resize)
    scores = [entry["score"] for entry in report["classes"] if entry["truths"]]
    assert len(scores) > 4 and set(scores) == {1}


def test_a_backbone_learns_shapes_sooner(tmp_path, report):
    write_dataset(tmp_path, train=600, valid=200)
    text = data_path(MODEL + ".cfg").read_text()
    for old, new in {
        "batch=32": "batch=16",
        "burn_in=4000": "burn_in=20",
        "max_batches=500000": "max_batches=200",
        "filters=255": "filters=24",
        "classes=80": "classes=3",
    }.items():
        text = text.replace(old, new)
    cfg, backbone = tmp_path / "shapes.cfg", tmp_path / "backbone"
    cfg.write_text(text)
    layers = last_object("inspect", cfg)["layers"][:FIRST_HEAD]
    size = 20 + 4 * sum(layer["parameters"] for layer in layers)
    backbone.write_bytes(data_path(MODEL + ".weights").read_bytes()[:size])

    train = ("train", "--size", 96, "--overwrite", tmp_path / "shapes.data", cfg)
    with_backbone, without = last_object(*train, backbone)["map"], last_object(*train)["map"]
    report(f"mAP@0.5 after 200 iterations: {with_backbone:.3f}, and {without:.3f} from scratch")
    assert with_backbone > without + 0.2
