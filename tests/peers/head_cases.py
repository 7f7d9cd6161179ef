"""Labels and sections that the tests of the detection heads share."""

import numpy as np

ROWS, COLUMNS = 3, 4
# (class, x, y, width, height) for each of three samples. The first two labels share a cell and an
# anchor, and the fifth is so small that no prediction overlaps it.
LABELS = [
    [
        (0, 0.30, 0.45, 0.32, 0.41),
        (2, 0.35, 0.52, 0.30, 0.45),
        (1, 0.80, 0.20, 0.55, 0.33),
        (1, 0.60, 0.70, 0.70, 0.80),
        (0, 0.02, 0.97, 0.02, 0.03),
    ],
    [],
    [(2, 0.55, 0.15, 0.12, 0.50), (0, 0.13, 0.85, 0.24, 0.28), (1, 0.9, 0.55, 0.5, 0.4)],
]
ANCHORS = [[0.25, 0.25], [0.5, 1.5], [1.25, 1.25], [2.25, 1.0], [3.0, 2.5]]
YOLO = {"classes": 3, "num": 5, "mask": [0, 2, 3], "anchors": ANCHORS, "ignore_thresh": 0.3}
REGION = {"classes": 3, "num": 5, "anchors": ANCHORS, "thresh": 0.3}
DETECTION = {"classes": 3, "num": 2, "side": 3, "coords": 4}
SCALES = {"coord_scale": 2, "object_scale": 5, "noobject_scale": 0.5, "class_scale": 1.5}


def flat_labels(labels=LABELS):
    return [(sample, *label) for sample, own in enumerate(labels) for label in own]


def values_for(name, options):
    """Inputs to a head. Boxes are near their anchors, and some have no likely class."""
    random, classes, samples = np.random.default_rng(4), options["classes"], len(LABELS)
    if name == "detection":
        size = options["side"] ** 2 * (classes + 5 * options["num"])
        return random.uniform(0.1, 0.9, (samples, size // 3, 1, 3))
    coords = 8 if name == "Gaussian_yolo" else 4
    slots = len(options.get("mask", range(options["num"])))
    values = random.normal(size=(samples, slots, coords + 1 + classes, ROWS, COLUMNS))
    values[:, :, :coords] *= 0.4
    values[:, :, coords + 1 :] += random.normal(-1, 1, (samples, slots, 1, ROWS, COLUMNS))
    if options.get("new_coords") or options.get("focal_loss"):
        values = 1 / (1 + np.exp(-values))
    return values.reshape(samples, -1, ROWS, COLUMNS)


def instances():
    """For iseg: (class, mask) for each sample. Masks overlap, and one is empty."""
    random = np.random.default_rng(5)
    shares = [[(0, 0.5), (1, 0.4), (0, 0.0), (1, 0.3)], [], [(1, 0.6)]]
    return [[(c, random.random((ROWS, COLUMNS)) < share) for c, share in own] for own in shares]


def iseg_lesson():
    found = [(sample, *instance) for sample, own in enumerate(instances()) for instance in own]
    return {
        "labels": [(sample, class_id, 0.5, 0.5, 1, 1) for sample, class_id, _ in found],
        "masks": [mask for _, _, mask in found],
    }
