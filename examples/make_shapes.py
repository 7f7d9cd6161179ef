"""Draws discs, squares and triangles, and writes what `tenure train` needs to learn to find them.

Usage: python3 make_shapes.py FOLDER [--train N] [--valid N] [--seed N]
"""

import argparse
import random
import struct
import zlib
from pathlib import Path
from typing import NamedTuple

SIDE = 64
NAMES = ["disc", "square", "triangle"]


class Shape(NamedTuple):
    kind: int
    left: int
    top: int
    size: int

    def covers(self, column: int, row: int) -> bool:
        x, y = (column + 0.5) / self.size - 0.5, (row + 0.5) / self.size - 0.5
        return [x * x + y * y <= 0.25, True, 2 * abs(x) <= y + 0.5][self.kind]

    def touches(self, other: "Shape") -> bool:
        return (
            -self.size <= self.left - other.left <= other.size
            and -self.size <= self.top - other.top <= other.size
        )

    def label(self) -> str:
        """The class, then the centre and the size as fractions of the picture."""
        x, y = (self.left + self.size / 2) / SIDE, (self.top + self.size / 2) / SIDE
        return f"{self.kind} {x:.4f} {y:.4f} {self.size / SIDE:.4f} {self.size / SIDE:.4f}\n"


def choose_shapes(dice: random.Random) -> list[Shape]:
    shapes: list[Shape] = []
    for _ in range(4):
        size = dice.randint(12, 26)
        left, top = dice.randint(0, SIDE - size), dice.randint(0, SIDE - size)
        shape = Shape(dice.randrange(len(NAMES)), left, top, size)
        if not any(shape.touches(other) for other in shapes):
            shapes.append(shape)
    return shapes


def draw(shapes: list[Shape], dice: random.Random) -> bytes:
    """Bright shapes of any colour on dark noise, as RGB."""
    darken = bytes(value // 4 for value in range(256))
    pixels = bytearray(dice.randbytes(3 * SIDE * SIDE).translate(darken))
    for shape in shapes:
        colour = bytes(dice.randint(90, 255) for _ in range(3))
        for row in range(shape.size):
            for column in range(shape.size):
                if shape.covers(column, row):
                    at = 3 * ((shape.top + row) * SIDE + shape.left + column)
                    pixels[at : at + 3] = colour
    return bytes(pixels)


def png(pixels: bytes, width: int = SIDE) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = [b"\0" + pixels[at : at + 3 * width] for at in range(0, len(pixels), 3 * width)]
    header = b"IHDR" + struct.pack(">2I5B", width, len(rows), 8, 2, 0, 0, 0)
    data = b"IDAT" + zlib.compress(b"".join(rows), 1)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(data) + chunk(b"IEND")


def write_dataset(folder: Path, train: int, valid: int, seed: int = 0) -> None:
    dice = random.Random(seed)
    for part, count in {"train": train, "valid": valid}.items():
        (folder / part).mkdir(parents=True, exist_ok=True)
        pictures = [f"{part}/{number:04}.png" for number in range(count)]
        for picture in pictures:
            shapes = choose_shapes(dice)
            (folder / picture).write_bytes(png(draw(shapes, dice)))
            (folder / picture).with_suffix(".txt").write_text("".join(map(Shape.label, shapes)))
        (folder / f"{part}.txt").write_text("".join(picture + "\n" for picture in pictures))
    (folder / "shapes.names").write_text("".join(name + "\n" for name in NAMES))
    (folder / "shapes.data").write_text(
        f"classes={len(NAMES)}\ntrain=train.txt\nvalid=valid.txt\n"
        "names=shapes.names\nbackup=backup\n"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--train", type=int, default=600, help="pictures to learn from")
    parser.add_argument("--valid", type=int, default=200, help="pictures to be marked on")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    write_dataset(given.folder, given.train, given.valid, given.seed)
