"""Rewrites a CTranslate2 folder as the older releases would have written it."""

import json
import struct

import numpy

DTYPES = ["<f4", "<i1", "<i2", "<i4", "<f2", "<u2"]  # the last holds bf16
REVISIONS = {2: 3, 3: 3, 4: 3, 5: 4, 6: 7}


def read(path):
    """The variables, as arrays, and the aliases of a model.bin of binary version 6."""
    with open(path, "rb") as stream:

        def number(code):
            return struct.unpack("<" + code, stream.read(struct.calcsize(code)))[0]

        def text():
            return stream.read(number("H"))[:-1].decode()

        assert (number("I"), text(), number("I")) == (6, "TransformerSpec", REVISIONS[6])
        variables = {}
        for _ in range(number("I")):
            name, shape = text(), [number("I") for _ in range(number("B"))]
            dtype = DTYPES[number("B")]
            variables[name] = numpy.frombuffer(stream.read(number("I")), dtype).reshape(shape)
        return variables, {text(): text() for _ in range(number("I"))}


def write(path, variables, aliases, version=6):
    def text(name):
        return struct.pack("<H", len(name) + 1) + name.encode() + b"\0"

    parts = [struct.pack("<I", version), text("TransformerSpec")]
    parts.append(struct.pack("<II", REVISIONS[version], len(variables)))
    for name, value in variables.items():
        code = [numpy.dtype(dtype) for dtype in DTYPES].index(value.dtype)
        kind = (code, value.nbytes) if version >= 4 else (value.itemsize, value.size)
        layout = struct.pack(f"<B{value.ndim}IBI", value.ndim, *value.shape, *kind)
        parts += [text(name), layout, value.tobytes()]
    if version >= 3:
        parts.append(struct.pack("<I", len(aliases)))
        parts += [text(alias) + text(name) for alias, name in aliases.items()]
    path.write_bytes(b"".join(parts))


def downgrade(folder, version):
    """Moves config.json into variables, and gives both stacks one set of attributes."""
    if version == 6:
        return
    variables, aliases = read(folder / "model.bin")
    for name in ("num_heads", "pre_norm", "activation"):
        variables[name] = variables.pop("encoder/" + name).astype("i1")
        del variables["decoder/" + name]
    for name in ("encoder/embeddings_merge", "decoder/alignment_layer", "decoder/alignment_heads"):
        variables[name.split("/")[1]] = variables.pop(name)

    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    (folder / "config.json").unlink()
    for name in ("unk_token", "bos_token", "eos_token"):
        variables[name] = numpy.frombuffer(config[name].encode(), "i1")
    variables["with_source_bos"] = numpy.int8(config["add_source_bos"])
    variables["with_source_eos"] = numpy.int8(config["add_source_eos"])
    variables["with_target_bos"] = numpy.int8(config["decoder_start_token"] == config["bos_token"])

    if version < 3:
        for alias, name in aliases.items():
            for suffix in ("", "_scale"):
                if name + suffix in variables:
                    variables[alias + suffix] = variables[name + suffix]
    write(folder / "model.bin", variables, aliases, version)
    for path in folder.glob("*_vocabulary.json"):
        pieces = json.loads(path.read_text(encoding="utf-8"))
        path.with_suffix(".txt").write_text("\n".join(pieces) + "\n", encoding="utf-8")
        path.unlink()
