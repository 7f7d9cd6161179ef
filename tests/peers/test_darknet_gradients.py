"""The backward pass of each layer type without a loss, and the optimisers, against PyTorch."""

import colorsys
import itertools

import numpy as np
import pytest
from darknet_binding import Network, read_weights, write_weights
from torch_layers import ACTIVATIONS, COMMON_ACTIVATIONS
from torch_network import Reference, cfg_text, conv, layer

PJ, AB = "pjreddie", "alexeyab"
NORMED = {"batch_normalize": 1}


def dense(output=5, **options):
    return layer("connected", output=output, **{"activation": "tanh"} | options)


def weighted(kind, normalization, **options):
    options = {
        "from_": [0, 1],
        "weights_type": kind,
        "weights_normalization": normalization,
    } | options
    return [conv(), conv(), layer("shortcut", activation="leaky", **options)]


# What goes between a first convolution, of 4 channels 4 high and 6 wide, and the cost.
IN_BOTH = {
    "convolutional": [conv(5)],
    "pointwise": [conv(5, 1)],
    "unpadded": [conv(5, pad=0)],
    "even size": [conv(5, 2, pad=0, padding=1)],
    "strided": [conv(5, stride=2)],
    "groups": [conv(6, groups=2)],
    "depthwise": [conv(groups=4), conv(size=5, groups=4, stride=2)],
    "normed convolution": [conv(5, activation="leaky", **NORMED), conv(**NORMED)],
    "binary": [conv(5, binary=1)],
    "xnor": [conv(activation="linear"), conv(5, xnor=1, **NORMED)],
    "connected": [dense(7), dense()],
    "normed connected": [dense(**NORMED), conv(size=1)],
    "local": [layer("local", filters=3, size=3, stride=1, pad=1, activation="leaky")],
    "strided local": [layer("local", filters=3, size=2, stride=2, pad=0, activation="tanh")],
    "batchnorm": [layer("batchnorm")],
    "maxpool": [layer("maxpool", size=2, stride=2)],
    "overlapping maxpool": [layer("maxpool", size=2, stride=1), layer("maxpool", size=3, stride=2)],
    "avgpool": [layer("avgpool")],
    "route": [conv(2), conv(3), layer("route", layers=[-1, 0]), conv()],
    "route of one": [conv(2), layer("route", layers=0), conv(), layer("route", layers=[1, 3])],
    "route twice": [layer("route", layers=[0, 0]), layer("route", layers=[1, 0]), conv()],
    "flat route": [conv(2, stride=2), layer("route", layers=[0, 1]), dense()],
    "shortcut": [conv(), layer("shortcut", from_=0, activation="leaky")],
    "shortcut to itself": [layer("shortcut", from_=-1, activation="tanh")],
    "shortcut from fewer": [conv(6), layer("shortcut", from_=0, activation="tanh")],
    "shortcut from more": [conv(3), layer("shortcut", from_=0, activation="tanh")],
    "upsample": [layer("upsample", stride=2, scale=0.5)],
    "downsample": [layer("upsample", stride=-2, scale=0.5)],
    "reorg": [layer("reorg", stride=2), conv()],
    "reverse reorg": [layer("reorg", stride=2, reverse=1), conv()],
    "normalization": [conv(7), layer("normalization", size=5, alpha=0.3, beta=0.75, kappa=2)],
    "even normalization": [layer("normalization", size=2, alpha=0.3, beta=1.5, kappa=1)],
}
IN_PJREDDIE = {
    "deconvolutional": [layer("deconvolutional", filters=3, size=3, pad=1, activation="tanh")],
    "strided deconvolutional": [
        layer("deconvolutional", filters=3, size=4, stride=2, padding=1, **NORMED)
    ],
    "scaled shortcut": [conv(6), layer("shortcut", from_=0, alpha=0.5, beta=-2)],
    "shortcut from larger": [conv(6, stride=2), layer("shortcut", from_=0, alpha=0.5, beta=2)],
    "shortcut from smaller": [
        layer("upsample", stride=2),
        conv(3),
        layer("shortcut", from_=0, alpha=0.5, beta=2, activation="tanh"),
    ],
    "flatten": [layer("reorg", flatten=1), dense()],
    "extra": [layer("reorg", extra=3), dense()],
    "l2norm": [layer("l2norm")],
}
IN_ALEXEYAB = {
    "dilation": [conv(dilation=2), conv(5, dilation=2, stride=2)],
    "two strides": [conv(5, stride_x=2, stride_y=1)],
    "antialiasing": [conv(5, stride=2, antialiasing=1, **NORMED)],
    "antialiasing 2": [conv(5, stride=2, antialiasing=2)],
    "share_index": [conv(), conv(share_index=1), conv(share_index=-2, dilation=2)],
    "antialiased maxpool": [layer("maxpool", size=2, stride=2, antialiasing=1)],
    "maxpool_depth": [conv(6), layer("maxpool", maxpool_depth=1, out_channels=2)],
    "local_avgpool": [layer("local_avgpool", size=3, stride=2)],
    "route groups": [conv(6), layer("route", layers=[0, 1], groups=2, group_id=1), conv()],
    "shortcut of several": [conv(), conv(), layer("shortcut", from_=[0, 1], activation="mish")],
    **{
        f"shortcut {kind} {normalization}": weighted(kind, normalization)
        for kind in ("per_feature", "per_channel")
        for normalization in ("none", "relu", "softmax")
    },
    "weighted shortcut of unequal channels": [
        conv(8),
        conv(6),
        layer("shortcut", from_=[0, 1], weights_type="per_channel"),
    ],
    "scale_channels": [layer("avgpool"), conv(size=1), layer("scale_channels", from_=0)],
    "scale_wh": [conv(1), layer("scale_channels", from_=0, scale_wh=1)],
    "sam": [conv(activation="logistic"), layer("sam", from_=0)],
    "sam of itself": [layer("sam", from_=-1)],
    "reorg3d": [layer("reorg3d", stride=2), conv()],
}
RECURRENT = [
    (PJ, layer("rnn", output=5, activation="tanh")),
    (PJ, layer("rnn", output=5, activation="leaky", shortcut=1)),
    (AB, layer("rnn", output=5, hidden=7, activation="tanh")),
    (AB, layer("rnn", output=5, hidden=7, activation="tanh", logistic=2)),
    (PJ, layer("gru", output=5)),
    (PJ, layer("gru", output=5, tanh=1)),
    (AB, layer("gru", output=5)),
    (PJ, layer("lstm", output=5)),
    (AB, layer("lstm", output=5)),
    (PJ, layer("crnn", hidden_filters=3, output_filters=2, activation="tanh")),
    (PJ, layer("crnn", hidden_filters=3, output_filters=2, activation="leaky", shortcut=1)),
    (AB, layer("crnn", hidden=6, output=2, size=3, pad=1, groups=2, activation="tanh")),
]
CASES = [
    pytest.param(fork, layers, id=f"{fork}, {name}")
    for fork, own in ((PJ, IN_PJREDDIE), (AB, IN_ALEXEYAB))
    for name, layers in (IN_BOTH | own).items()
]
DEEP = [conv(activation="leaky", **NORMED), layer("maxpool", size=2, stride=2), conv(), dense()]


def check(reference, folder, steps=2, **options):
    """Returns how Tenure's arrays moved, which is as PyTorch's did."""
    saved, losses = reference.train(steps).teach_tenure(folder, **options)
    assert losses[0] == pytest.approx(reference.losses[0], rel=1e-5), "the forward pass differs"
    assert reference.mismatches(saved) == []
    assert losses == pytest.approx(reference.losses, rel=1e-4)
    return reference.changes(saved)


def check_to_the_bottom(reference, folder):
    """A bias does not decay, so only a gradient moves it."""
    assert np.abs(check(reference, folder)[0, "bias"]).max() > 1e-4


@pytest.mark.parametrize(("fork", "layers"), CASES)
def test_a_layer_learns_and_passes_its_gradient_down(fork, layers, tmp_path):
    check_to_the_bottom(Reference(fork, [conv(), *layers]), tmp_path)


@pytest.mark.parametrize(
    ("name", "place"),
    [
        (name, place)
        for name in ACTIVATIONS
        for place in ("alone", "after a convolution", "after batch norm")
        if place != "alone" or not name.startswith("normalize_channels")
    ],
)
def test_an_activation(name, place, tmp_path):
    layers = {
        "alone": [conv(activation="linear"), layer("activation", activation=name)],
        "after a convolution": [conv(activation=name)],
        "after batch norm": [conv(activation=name, **NORMED)],
    }[place]
    fork = PJ if name in COMMON_ACTIVATIONS else AB
    check_to_the_bottom(Reference(fork, layers, spread=8, learning_rate=0.001), tmp_path)


@pytest.mark.parametrize("normed", [0, 1], ids=["plain", "normed"])
@pytest.mark.parametrize(("fork", "cell"), RECURRENT, ids=[f"{f}, {c[0]}" for f, c in RECURRENT])
def test_a_recurrent_layer_learns_through_time(fork, cell, normed, tmp_path):
    layers = [conv(), (cell[0], cell[1] | {"batch_normalize": normed})]
    reference = Reference(fork, layers, batch=5, time_steps=3, height=6, learning_rate=0.02)
    check_to_the_bottom(reference, tmp_path)


def test_dropout_passes_the_gradient_of_its_survivors(tmp_path):
    layers = [dense(400), layer("dropout", probability=0.3)]
    trial = Reference(PJ, layers, batch=1, chance=np.ones(400)).train(1)
    survivors = trial.changes(trial.teach_tenure(tmp_path)[0])[0, "bias"] != 0
    assert survivors.mean() == pytest.approx(0.7, abs=0.07)
    check(Reference(PJ, layers, batch=1, chance=survivors), tmp_path, steps=1)


def test_crop_passes_the_gradient_of_a_random_window(tmp_path):
    layers = [conv(), layer("crop", crop_width=4, crop_height=3, flip=1)]
    references = [
        Reference(PJ, layers, batch=1, chance=chance).train(1)
        for chance in itertools.product(range(2), range(3), (False, True))
    ]
    chances = []
    for seed in range(1, 17):
        saved, _ = references[0].teach_tenure(tmp_path, seed=seed)
        (chance,) = [each.chance for each in references if not each.mismatches(saved)]
        chances.append(chance)
    assert [len(set(values)) for values in zip(*chances, strict=True)] == [2, 3, 2]


@pytest.mark.parametrize("fork", [PJ, AB])
@pytest.mark.parametrize("subdivisions", [1, 3])
@pytest.mark.parametrize(
    "optimiser",
    [
        {"momentum": 0, "decay": 0},
        {"momentum": 0.9, "decay": 0.2},
        {"adam": 1, "B1": 0.9, "B2": 0.999, "eps": 1e-7},
        {"adam": 1, "B1": 0.5, "B2": 0.8, "eps": 0.1, "decay": 0.2},
    ],
    ids=["plain", "momentum and decay", "adam", "adam with other constants"],
)
def test_an_optimiser_over_several_steps(fork, subdivisions, optimiser, tmp_path):
    settings = {"batch": 6, "subdivisions": subdivisions, "learning_rate": 0.02, **optimiser}
    check(Reference(fork, DEEP, **settings), tmp_path, steps=5)


@pytest.mark.parametrize("kernels", ["portable", None])
def test_a_network_large_enough_for_threads_and_blocks(kernels, tmp_path):
    layers = [
        conv(24, **NORMED),
        conv(40, stride=2, activation="mish", **NORMED),
        conv(40, groups=40, activation="swish", **NORMED),
        conv(40),
        layer("shortcut", from_=1),
        layer("upsample", stride=2),
        layer("route", layers=[-1, 0]),
        conv(9, 1),
    ]
    reference = Reference(AB, layers, width=28, height=22, learning_rate=0.0005)
    check(reference, tmp_path, kernels=kernels, threads=3)


@pytest.mark.parametrize("adam", [{}, {"adam": 1, "B1": 0.9, "B2": 0.999, "eps": 1e-7}])
def test_a_layer_has_a_learning_rate_of_its_own(adam, tmp_path):
    layers = [conv(learning_rate=3), conv(learning_rate=0), conv(learning_rate=0.25)]
    changes = check(Reference(PJ, layers, **adam), tmp_path, steps=3)
    assert changes[0, "bias"].all() and not changes[1, "weights"].any()


@pytest.mark.parametrize(("option", "taught"), [("stopbackward", [3]), ("onlyforward", [0, 3])])
def test_a_gradient_can_be_cut(option, taught, tmp_path):
    """Layer 0 also reaches the cost by a way round the marked layer."""
    layers = [conv(), conv(), conv(**{option: 1}), conv(), layer("shortcut", from_=0)]
    changes = check(Reference(AB, layers, decay=0), tmp_path)
    assert [index for index in range(4) if changes[index, "bias"].any()] == taught


@pytest.mark.parametrize("adam", [{}, {"adam": 1, "B1": 0.9, "B2": 0.999, "eps": 1e-7}])
@pytest.mark.parametrize(
    ("steps", "taught"), [(2, [3]), (3, [2, 3]), (4, [2, 3]), (5, [0, 1, 2, 3])]
)
def test_stopbackward_ends_at_its_iteration(steps, taught, adam, tmp_path):
    stopped = [conv(**NORMED), conv(stopbackward=4), conv(stopbackward=2)]
    layers = [*stopped, conv(), layer("shortcut", from_=0)]
    changes = check(Reference(AB, layers, batch=4, subdivisions=2, **adam), tmp_path, steps)
    assert [index for index in range(4) if changes[index, "weights"].any()] == taught


@pytest.mark.parametrize(("until", "thaws"), [(1, False), (800, True), (802, False)])
@pytest.mark.parametrize("option", ["stopbackward", "dont_update"])
def test_a_frozen_layer_counts_the_iterations_of_its_weights(option, until, thaws, tmp_path):
    layers = [conv(), conv(**{option: until}), conv()]
    changes = check(Reference(AB, layers, iteration=798), tmp_path, steps=4)
    assert changes[1, "weights"].any() == thaws


@pytest.mark.parametrize("steps", [6, 7, 9])
def test_the_average_replaces_the_weights_1000_iterations_before_the_end(steps, tmp_path):
    """It starts at iteration 1005, and goes in at 1010."""
    reference = Reference(AB, DEEP, iteration=1003, max_batches=2010, ema_alpha=0.7)
    check(reference, tmp_path, steps)


def cropped(folder, picture, seed, **options):
    """What a [crop] gives in training. A step of 1 from weights of 0 towards 1 copies it."""
    net = {"width": 3, "height": 2, "channels": 3, "learning_rate": 1, "decay": 0}
    crop = layer("crop", crop_width=3, crop_height=2, **options)
    cfg, weights = folder / "crop.cfg", folder / "crop.weights"
    cfg.write_text(cfg_text([("net", net), crop, dense(1, activation="linear"), layer("cost")]))
    write_weights(weights, np.zeros(19))
    with Network(cfg, weights, trainable=True, seed=seed) as network:
        network.learn(picture.T, [1])
        network.save(weights)
    return read_weights(weights)[1:].reshape(3, 6).T


@pytest.mark.parametrize("noadjust", [0, 1])
def test_crop_scales_saturation_and_exposure(noadjust, tmp_path):
    picture = np.random.default_rng(0).random((6, 3))
    picture[0] = 0.3, 0.4, 0.35  # never clipped, so it shows the factors
    colours, factors = np.array([colorsys.rgb_to_hsv(*pixel) for pixel in picture]), []
    for seed in range(24):
        found = cropped(tmp_path, picture, seed, saturation=2, exposure=1.5, noadjust=noadjust)
        found = found if noadjust else (found + 1) / 2
        factors.append(np.array(colorsys.rgb_to_hsv(*found[0]))[1:] / colours[0, 1:])
        expected = [colorsys.hsv_to_rgb(*colour) for colour in colours * [1, *factors[-1]]]
        assert found == pytest.approx(np.clip(expected, 0, 1), abs=1e-5)
    for reach in (np.log(factors) / np.log([2, 1.5])).T:
        assert -1 <= reach.min() < -0.6 and 0.6 < reach.max() <= 1


def test_crop_shifts_each_channel(tmp_path):
    picture = np.random.default_rng(0).random((6, 3))
    shifts = np.array([cropped(tmp_path, picture, seed, shift=0.2) for seed in range(12)])
    shifts -= 2 * picture - 1
    assert np.ptp(shifts, axis=1).max() < 1e-6 < np.ptp(shifts, axis=2).min()
    assert -0.1 <= shifts.min() < -0.07 and 0.07 < shifts.max() <= 0.1


@pytest.mark.parametrize(
    "marked",
    [
        layer("route", layers=[1], onlyforward=1),
        layer("route", layers=[1], groups=2, onlyforward=1),
        layer("route", layers=[0, 1], onlyforward=1),
        layer("activation", activation="linear", onlyforward=1),
        layer("route", layers=[0, 1], stopbackward=1),
    ],
    ids=["alias", "slice", "join", "identity", "stopped join"],
)
def test_a_layer_that_copies_nothing_still_cuts_the_gradient(marked, tmp_path):
    layers = [conv(), conv(), marked, conv(), layer("shortcut", from_=0)]
    changes = check(Reference(AB, layers, decay=0), tmp_path)
    assert changes[3, "bias"].all() and not changes[1, "bias"].any()


def tangle(random):
    """Layers of one size that read one another at random, and so share memory in many ways."""
    layers, channels = [conv()], [4]
    for index in range(1, 12):
        sources = list(random.integers(index, size=random.integers(1, 4)))
        joined, groups = sum(channels[i] for i in sources), random.integers(1, 3)
        kind = random.choice(["conv", "route", "route", "shortcut", "maxpool"])
        if kind == "route" and joined <= 40 and all(channels[i] % groups == 0 for i in sources):
            layers.append(layer("route", layers=sources, groups=groups, group_id=groups - 1))
            channels.append(joined // groups)
        elif kind == "shortcut":
            activation = random.choice(["linear", "tanh"])
            layers.append(layer("shortcut", from_=sources, activation=activation))
            channels.append(channels[-1])
        elif kind == "maxpool":
            layers.append(layer("maxpool", size=2, stride=1))
            channels.append(channels[-1])
        else:
            channels.append(random.integers(1, 4) * 2)
            layers.append(conv(channels[-1], batch_normalize=random.integers(2)))
    return [*layers, layer("route", layers=[-1, *random.integers(12, size=2)])]


@pytest.mark.parametrize("seed", range(30))
def test_gradients_meet_in_a_tangle_of_routes_and_shortcuts(seed, tmp_path):
    layers = tangle(np.random.default_rng(seed))
    check(Reference(AB, layers, decay=0, learning_rate=0.0005), tmp_path)
