"""One update by Debian's build of pjreddie's Darknet, for each folder named on the command line.

A folder has head.cfg, head.weights and lesson.json, and gets original.weights and original.cost.
This is a program of its own, because that library exits on errors and brings another OpenCV.
"""

import ctypes
import json
import sys
from ctypes import POINTER, Structure, c_float, c_int, c_size_t, c_void_p
from pathlib import Path

LIBRARY = Path("/usr/lib/darknet/libdarknet.so")


class Matrix(Structure):
    _fields_ = [("rows", c_int), ("columns", c_int), ("values", POINTER(POINTER(c_float)))]

    def __init__(self, rows):
        self.arrays = [(c_float * len(row))(*row) for row in rows]
        super().__init__(len(rows), len(rows[0]), (POINTER(c_float) * len(rows))(*self.arrays))


class Data(Structure):
    _fields_ = [("size", c_int * 2), ("inputs", Matrix), ("truths", Matrix), ("rest", c_void_p * 3)]


class NetworkStart(Structure):
    _fields_ = [("before", c_size_t * 4), ("layers", POINTER(c_size_t))]


def address(function):
    return ctypes.cast(function, c_void_p).value


def connect_region(darknet, network):
    """On a CPU a region's backward does nothing. A yolo's hands the deltas back as they are."""
    words, at = network.contents.layers, 0
    while words[at] != address(darknet.backward_region_layer):
        at += 1
    words[at] = address(darknet.backward_yolo_layer)


def update(darknet, folder):
    network = darknet.load_network(bytes(folder / "head.cfg"), bytes(folder / "head.weights"), 0)
    if "[region]" in (folder / "head.cfg").read_text():
        connect_region(darknet, network)
    inputs, truths = map(Matrix, json.loads((folder / "lesson.json").read_text()))
    cost = darknet.train_network(network, Data(inputs=inputs, truths=truths))
    darknet.save_weights(network, bytes(folder / "original.weights"))
    (folder / "original.cost").write_text(str(cost * inputs.rows))


if __name__ == "__main__":
    library = ctypes.CDLL(str(LIBRARY))
    library.load_network.restype = POINTER(NetworkStart)
    library.train_network.restype = c_float
    for name in sys.argv[1:]:
        update(library, Path(name))
