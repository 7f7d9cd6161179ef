"""Writes Marian's files as they are published, from the description of their formats alone."""

import dataclasses
import gzip
import io
import struct
import tarfile

import marian_numpy
import numpy as np
import sentencepiece
import tokenizer_files

SETTINGS = "special:model.yml"
TYPES = {"f32": 0x0404, "f16": 0x0402, "bytes": 0x0101, "intgemm8": 0x4101, "intgemm16": 0x4102}
SHORTLIST_MAGIC = 0xF11A48D5013417F5
SPACE_MARK = "▁"


def settings_for(width, hidden, depths, vocabularies, heads=8, **more):
    """As in Firefox's models. The names in `more` have _ for -."""
    settings = {
        "dec-cell": "ssru",
        "dec-depth": depths[1],
        "dim-emb": width,
        "dim-vocabs": list(vocabularies),
        "enc-depth": depths[0],
        "input-types": [],
        "layer-normalization": False,
        "tied-embeddings": False,
        "tied-embeddings-all": True,
        "tied-embeddings-src": False,
        "transformer-decoder-autoreg": "rnn",
        "transformer-dim-ffn": hidden,
        "transformer-ffn-activation": "relu",
        "transformer-ffn-depth": 2,
        "transformer-guided-alignment-layer": "last",
        "transformer-heads": heads,
        "transformer-postprocess": "dan",
        "transformer-postprocess-emb": "d",
        "transformer-preprocess": "",
        "transformer-tied-layers": [],
        "type": "transformer",
        "version": "v1.12.14 2d067af 2024-02-16 11:44:13 -0500",
    }
    return settings | {name.replace("_", "-"): value for name, value in more.items()}


def yaml_of(settings):
    def spell(value):
        if isinstance(value, list):
            return "".join(f"\n  -{spell(item)}" for item in value) or " []"
        return " " + (str(value).lower() if isinstance(value, bool) else str(value) or '""')

    return "".join(f"{key}:{spell(value)}\n" for key, value in settings.items())


def shapes_of(settings):
    width, (sources, targets) = settings["dim-emb"], settings["dim-vocabs"]
    ties_all = settings["tied-embeddings-all"]
    shapes = {"encoder_Wemb": (sources, width), "decoder_Wemb": (targets, width)}
    if ties_all or settings["tied-embeddings-src"]:
        shapes = {"Wemb": (targets, width)}
    if not ties_all and not settings["tied-embeddings"]:
        shapes["decoder_ff_logit_out_Wt"] = (targets, width)
    if not settings.get("output-omit-bias"):
        shapes["decoder_ff_logit_out_b"] = (1, targets)

    def block(prefix, norm, **matrices):
        for suffix, shape in matrices.items():
            shapes.update({f"{prefix}_W{suffix}": shape, f"{prefix}_b{suffix}": (1, shape[1])})
        shapes.update({f"{prefix}_{norm}_ln_{part}": (1, width) for part in ("scale", "bias")})

    square = dict.fromkeys("qkvo", (width, width))
    for side in ("encoder", "decoder"):
        hidden = settings.get(f"transformer-{side}-dim-ffn") or settings["transformer-dim-ffn"]
        for i in range(1, settings[f"{side[:3]}-depth"] + 1):
            if side == "decoder" and settings["transformer-decoder-autoreg"] == "rnn":
                block(f"decoder_l{i}_rnn", "ffn", f=(width, width))
                shapes[f"decoder_l{i}_rnn_W"] = (width, width)
            else:
                block(f"{side}_l{i}_self", "Wo", **square)
            if side == "decoder":
                block(f"decoder_l{i}_context", "Wo", **square)
            block(f"{side}_l{i}_ffn", "ffn", **{"1": (width, hidden), "2": (hidden, width)})
    return shapes


def seeded_weights(settings, seed=0):
    """With no unit norm, zero bias or flat attention, under which mistakes would not show."""
    generator = np.random.default_rng(seed)
    weights = {}
    for name, (rows, columns) in shapes_of(settings).items():
        value = generator.standard_normal((rows, columns), np.float32)
        if name.endswith("_scale"):
            value = np.sign(value) * generator.uniform(0.6, 1.4, columns)
        elif "Wemb" in name or name.endswith("_Wt"):
            value *= 2 * columns**-0.5
        elif rows > 1:
            value *= (2 if name.endswith("Wq") else 1) * rows**-0.5
        elif name != "decoder_ff_logit_out_b":
            value *= 0.1
        weights[name] = value.astype(np.float32)
    return weights


def encode(name, value, kind):
    """A tensor's type and bytes, and the values that they stand for."""
    if kind.startswith("intgemm") and len(value) > 1:
        multiplier = np.float32(127 / np.abs(value).max() if kind == "intgemm8" else 1024)
        codes = np.rint(value * multiplier).astype("i1" if kind == "intgemm8" else "<i2")
        data = (codes if "Wemb" in name else codes.T).tobytes() + multiplier.tobytes()
        return kind, data, codes.astype(np.float32) / multiplier
    stored = value.astype("<f2" if kind == "f16" else "<f4")
    return "f16" if kind == "f16" else "f32", stored.tobytes(), stored.astype(np.float32)


def rounded(weights, kind):
    return {name: encode(name, value, kind)[2] for name, value in weights.items()}


def binary_of_items(items):
    """Each item is a name, a type's code, a shape and its data."""
    names = [name.encode() + b"\0" for name, *_ in items]
    front = struct.pack("<2Q", 1, len(items))
    for name, (_, code, shape, data) in zip(names, items, strict=True):
        front += struct.pack("<4Q", len(name), code, len(shape), len(data))
    front += b"".join(names) + b"".join(np.array(item[2], "<i4").tobytes() for item in items)
    gap = 256 - (len(front) + 8) % 256
    return front + struct.pack("<Q", gap) + bytes(gap) + b"".join(item[3] for item in items)


def items_of(settings, weights, kind="intgemm8"):
    """Marian's padding holds anything, and so do the multipliers that Tenure must not use."""
    items = []
    for name, value in weights.items():
        stored, data, _ = encode(name, value, kind)
        items.append((name, TYPES[stored], value.shape, data + b"\xff" * (-len(data) % 256)))
        if stored == "intgemm8":
            code = TYPES["intgemm8" if "Wemb" in name else "f32"]
            items.append((f"{name}_QuantMultA", code, (1, 1), b"\xff" * 256))
    text = yaml_of(settings).encode() + b"\0"
    return [*items, (SETTINGS, TYPES["bytes"], (len(text),), text)]


def binary(settings, weights, kind="intgemm8"):
    return binary_of_items(items_of(settings, weights, kind))


def write_npz(path, settings, weights, save=np.savez):
    text = np.frombuffer(yaml_of(settings).encode() + b"\0", np.int8)
    with open(path, "wb") as file:
        save(file, **weights, **{SETTINGS: text})


def write_vocabulary(path, text, size, **options):
    """Gives the number of pieces."""
    ids = {"eos_id": 0, "unk_id": 1, "bos_id": -1}
    return len(tokenizer_files.train(path, text, size, "unigram", **ids, **options))


def gzipped(data):
    return gzip.compress(data, mtime=0)


def tar_of(files, form=tarfile.USTAR_FORMAT):
    """From paths to contents or, for a symbolic link, to the text of its target."""
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w", format=form) as archive:
        for path, data in files.items():
            member = tarfile.TarInfo(path)
            if isinstance(data, str):
                member.type, member.linkname, data = tarfile.SYMTYPE, data, b""
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return stream.getvalue()


def with_checksum(body):
    """A binary shortlist, from all that follows its checksum."""
    checksum = 0
    for word in np.frombuffer(body, "<u8", len(body) // 8).tolist():
        checksum ^= (word + 0x9E3779B9 + (checksum << 6) + (checksum >> 2)) % 2**64
    return struct.pack("<2Q", SHORTLIST_MAGIC, checksum) + body


@dataclasses.dataclass
class Shortlist:
    common: int
    lists: list  # for each source id, target ids from the likeliest down

    def binary(self):
        offsets = np.cumsum([0, *map(len, self.lists)], dtype="<u8")
        targets = np.array([target for each in self.lists for target in sorted(each)], "<u4")
        best = max(map(len, self.lists))
        header = struct.pack("<4Q", self.common, best, len(offsets), len(targets))
        return with_checksum(header + offsets.tobytes() + targets.tobytes())

    def text(self, source, target):
        lines = [
            f"{target.id_to_piece(token)} {source.id_to_piece(id)} {0.5 / (rank + 1):.7f}\n"
            for id, each in enumerate(self.lists)
            for rank, token in enumerate(each)
        ]
        return "".join([f"{target.id_to_piece(5)} NULL 0.9\n", *sorted(lines)])


class Reference:
    """A model with its vocabularies and perhaps a shortlist, in NumPy and SentencePiece."""

    def __init__(self, settings, weights, vocabularies, shortlist=None):
        self.model, self.shortlist = marian_numpy.Model(settings, weights), shortlist
        self.source, self.target = (
            sentencepiece.SentencePieceProcessor(model_proto=proto) for proto in vocabularies
        )

    def source_ids(self, line):
        return [*self.source.encode(line), marian_numpy.END]

    def allowed(self, line, prefix):
        """Marian's candidates, and what it takes to copy the source: its pieces with and without a
        space before them, and with points and commas exchanged."""
        ids = {marian_numpy.END, *range(self.shortlist.common), *prefix}
        for token in self.source_ids(line):
            ids.update(self.shortlist.lists[token])
        for token in self.target.encode(line):
            bare = self.target.id_to_piece(token).removeprefix(SPACE_MARK)
            spellings = {bare, bare.translate(str.maketrans(".,", ",."))} - {""}
            pieces = [start + each for each in spellings for start in ("", SPACE_MARK)]
            ids |= {token} | set(self.target.piece_to_id(pieces)) - {marian_numpy.UNKNOWN}
        return sorted(ids)

    def sentence(self, line, shortlist=True, prefix=()):
        allowed = self.allowed(line, prefix) if shortlist and self.shortlist else None
        return marian_numpy.Sentence(self.model, self.source_ids(line), allowed)
