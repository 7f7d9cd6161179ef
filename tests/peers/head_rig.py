"""A head on a 1x1 convolution that shows each of its deltas.

Every pixel of the batch has an input channel to itself. So the weights are the head's inputs, and
with the batch as the learning rate, one update adds to each of them exactly its delta.
"""

import numpy as np
from darknet_binding import Network, read_weights, write_weights

TREE = "animal -1\nplant -1\nstone -1\ncat 0\ndog 0\noak 1\nfir 1\ntabby 3\nmanx 3\n"
PARENTS = [int(line.split()[1]) for line in TREE.splitlines()]
MAP = [7, 3, 6]


def section(name, **options):
    def written(value):
        return ",".join(map(str, np.ravel(value)))

    return f"[{name}]\n" + "".join(f"{key}={written(value)}\n" for key, value in options.items())


class Rig:
    """`values` are what the head is given: [sample][channel][row][column]."""

    def __init__(self, folder, head, values, fork="pjreddie", seen=0):
        self.folder, self.fork = folder, fork
        self.values = np.asarray(values, np.float32)
        batch, channels, height, width = self.values.shape
        pixels = batch * height * width
        self.inputs = np.eye(pixels).reshape(pixels, batch, height, width).swapaxes(0, 1)
        self.cfg, self.weights = folder / "head.cfg", folder / "head.weights"
        size = {"width": width, "height": height, "channels": pixels}
        self.cfg.write_text(
            section("net", **size, batch=batch, learning_rate=batch, momentum=0, decay=0)
            + section("convolutional", filters=channels, activation="linear")
            + head
        )
        (folder / "classes.tree").write_text(TREE)
        (folder / "classes.map").write_text("".join(f"{entry}\n" for entry in MAP))
        matrix = self.values.swapaxes(0, 1).ravel()
        write_weights(self.weights, np.concatenate([np.zeros(channels), matrix]), fork, seen)

    def deltas_in(self, saved):
        batch, channels, height, width = self.values.shape
        after = read_weights(saved)[channels:].reshape(channels, batch, height, width)
        return after.swapaxes(0, 1).astype(np.float64) - self.values

    def open(self, **options):
        return Network(self.cfg, self.weights, fork=self.fork, **options)

    def learn(self, **lesson):
        """The deltas, and the loss of the whole batch."""
        with self.open(trainable=True) as network:
            loss = network.learn(self.inputs, **lesson)
            network.save(self.folder / "learnt.weights")
        return self.deltas_in(self.folder / "learnt.weights"), loss * len(self.values)

    def forward(self):
        with self.open(batch=len(self.values)) as network:
            return network.forward(self.inputs)


def assert_close(actual, expected):
    """A delta is read from a float32 weight of up to about 8."""
    assert np.any(expected)
    np.testing.assert_allclose(actual, expected, rtol=2e-4, atol=3e-6)
