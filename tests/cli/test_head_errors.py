"""What the program says of a faulty layer with a loss, or of a file of classes that it names."""

import json
import struct

import pytest

NET = "[net]\nwidth=2\nheight=2\nchannels=1\n"
ANCHORS = "anchors=1,2, 3,4, 5,6\nnum=3\n"
TREE = "animal -1\nplant -1\ncat 0\ndog 0\noak 1\n"
SOFTMAX = "[connected]\noutput=5\nactivation=linear\n[softmax]\ntree=classes.tree\n"


def on_filters(count, head):
    """`filters` is on line 6, and the head starts on line 7."""
    return f"[convolutional]\nfilters={count}\n{head}\n"


def inspect(tenure, layers, status=1):
    cfg = tenure.home / "net.cfg"
    cfg.write_text(NET + layers)
    return tenure.run("inspect", cfg, status=status).messages


@pytest.mark.parametrize(
    ("head", "needs", "filters"),
    [
        (f"[yolo]\nclasses=2\nmask=0,2\n{ANCHORS}", "2 anchors x (2 classes + 5)", 14),
        (f"[yolo]\nclasses=80\n{ANCHORS}", "3 anchors x (80 classes + 5)", 255),
        (f"[Gaussian_yolo]\nclasses=2\n{ANCHORS}", "3 anchors x (2 classes + 9)", 33),
        (f"[region]\n{ANCHORS}", "3 anchors x (20 classes + 5)", 75),
        ("[iseg]\nclasses=2\nids=3", "2 classes + 3 ids", 5),
        ("[detection]\nside=2\ncoords=4\nclasses=3", "4 cells x (3 classes + 1 boxes x 5)", 8),
        ("[dropout]\n[yolo]\nclasses=1", "1 anchors x (1 classes + 5)", 6),
    ],
)
def test_wrong_filters_are_corrected(tenure, head, needs, filters):
    message = inspect(tenure, on_filters(18, head))
    assert needs in message and f"set filters={filters} on line 6" in message
    inspect(tenure, on_filters(filters, head), status=0)


def test_a_connected_layer_is_corrected_by_its_output(tenure):
    message = inspect(tenure, "[connected]\noutput=9\n[detection]\ncoords=4\nclasses=20\nnum=2\n")
    assert "net.cfg:7:" in message and "set output=1470 on line 6" in message


def test_no_line_is_blamed_for_the_channels_of_a_route(tenure):
    message = inspect(tenure, on_filters(4, "[route]\nlayers=0,0\n[yolo]\nclasses=1"))
    assert "needs 6 channels" in message and message.endswith("but is given 8\n")


@pytest.mark.parametrize(
    ("head", "message"),
    [
        (f"[yolo]\nmask=0,3\n{ANCHORS}", "from 0 to 2, and its entry 2 does not"),
        (f"[yolo]\nmask=-1\n{ANCHORS}", "from 0 to 2, and its entry 1 does not"),
        (f"[yolo]\nmask=0.5\n{ANCHORS}", "from 0 to 2, and its entry 1 does not"),
        ("[yolo]\nmask=" + "0," * 1025, "at most 1024 anchors"),
        ("[yolo]\nnum=1025", "from 1 to 1024"),
        ("[yolo]\nanchors=1,2,3,4\nnum=3", "anchors has 4 numbers, but num=3 calls for 6"),
        ("[region]\nanchors=1,2,0,4\nnum=2", "anchor 1 needs a width and a height above 0"),
        ("[yolo]\niou_loss=ciuo\nclasses=1", 'unknown iou_loss "ciuo"'),
        ("[yolo]\nnms_kind=cornersnms\nclasses=1", "default, greedynms, diounms"),
        ("[region]\ncoords=5", "coords=4"),
        ("[region]\nbackground=1\nclasses=1", "background=1 would change the result"),
        ("[detection]\ncoords=1", "set coords=4"),
        ("[softmax]\ngroups=5", "24 values do not make 5 equal groups"),
        ("[softmax]\ntemperature=0", "temperature must be above 0"),
        ("[cost]\ntype=huber", "sse, masked, smooth, L1, seg, wgan"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_option_is_named_with_its_line(tenure, head, message):
    said = inspect(tenure, on_filters(6, head))
    assert "net.cfg:8:" in said and message in said


def test_corner_points_are_refused(tenure):
    head = "[Gaussian_yolo]\nyolo_point=left_top\nclasses=1"
    assert 'yolo_point "left_top"; the choices are center' in inspect(tenure, on_filters(10, head))


@pytest.mark.parametrize("anchors", ["1,2,3", "1,2,3,4,5,6"])
def test_anchors_that_darknet_gets_by_with_only_warn(tenure, anchors):
    head = f"[yolo]\nanchors={anchors}\nnum=2\nmask=1\nclasses=1"
    assert "but num=2 calls for 4" in inspect(tenure, on_filters(6, head), status=0)


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        ("\n\n", "it is empty"),
        ("animal -1\n\ncat\n", "line 3: expected a name, a space and its parent's number"),
        ("animal,-1\n", "line 1: expected a name"),
        ("animal -1\ncat animal\n", "line 2: expected a name"),
        ("animal -1\ncat 1\n", "line 2: the parent of class 1 must be an earlier class"),
        ("animal -2\n", "line 1: the parent of class 0 must be an earlier class"),
        ("animal -1\ncat 0\n", "has 2 classes, but the layer has 5"),
        ("".join(f"n {i - 1}\n" for i in range(257)), "line 257: the tree is more than 256"),
        ("n -1\n" * (2**20 + 1), "more than 1048576 classes"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_tree_is_named_with_its_line(tenure, tree, message):
    (tenure.home / "classes.tree").write_text(tree)
    said = inspect(tenure, SOFTMAX)
    assert "net.cfg:9:" in said and "classes.tree" in said and message in said


def test_a_tree_takes_no_groups(tenure):
    (tenure.home / "classes.tree").write_text(TREE)
    assert "groups must be 1" in inspect(tenure, SOFTMAX + "groups=5\n")


def test_a_map_stays_within_the_classes(tenure):
    (tenure.home / "coco.map").write_text("0\n2\n")
    said = inspect(tenure, on_filters(7, "[region]\nmap=coco.map\nclasses=2"))
    assert "net.cfg:8:" in said and "coco.map: line 2: expected a class from 0 to 1" in said


@pytest.mark.parametrize(
    "tree",
    [
        TREE,
        "\ufeff" + TREE.replace("\n", "\r\n"),
        TREE.replace(" ", " \t ").replace("\n", " \n\n").rstrip(),
        TREE.replace("cat", "chat de gouttière"),
    ],
    ids=["plain", "from Windows", "loosely spaced", "a name of several words"],
)
def test_a_tree_as_people_save_it(tenure, tree):
    cfg, weights = tenure.home / "net.cfg", tenure.home / "zeros.weights"
    cfg.write_text(NET + SOFTMAX)
    weights.write_bytes(struct.pack("<3iQ", 0, 2, 0, 0) + bytes(4 * 25))
    (tenure.home / "classes.tree").write_bytes(tree.encode())
    output = tenure.run("forward", cfg, weights, given="[[1, 2, 3, 4]]").output
    assert json.loads(output) == [pytest.approx([0.5, 0.5, 0.5, 0.5, 1])]
