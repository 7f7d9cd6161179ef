"""Finds the models to measure, and converts them for CTranslate2."""

import dataclasses
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import huggingface_hub

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("TENURE_TEST_DATA", ROOT.parent / "shared" / "data"))
USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
CACHE = Path(os.environ.get("TENURE_BENCH_CACHE", USER_CACHE / "tenure-bench"))

SHAPE = "NLLB-600M shape, random weights"
CANDIDATES = {
    "large": ["facebook/nllb-200-distilled-600M", "facebook/m2m100_418M", "google/flan-t5-base"],
    "small": ["Helsinki-NLP/opus-mt-en-de", "google-t5/t5-small"],
}
WEIGHTS = ("model.safetensors", "pytorch_model.bin")


@dataclasses.dataclass(frozen=True)
class Model:
    role: str  # "large", "small" or "shape"
    name: str
    folder: Path
    family: str  # "nllb", "m2m100", "marian" or "t5"


def read_lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8-sig").rstrip("\n").split("\n")


def ntrex(language: str) -> list[str]:
    path = DATA / "ntrex" / f"{language}.txt"
    if not path.exists():
        raise SystemExit(f"{path} is absent: set TENURE_TEST_DATA to the test data's folder")
    return read_lines(path)


def locate(name: str, download: bool) -> Path | None:
    """A folder as it is; a name from the Hugging Face cache, or else after one try to fetch it."""
    if Path(name).is_dir():
        return Path(name).resolve()
    for weights in WEIGHTS:
        found = huggingface_hub.try_to_load_from_cache(name, weights)
        if isinstance(found, str):
            return Path(found).parent
    if not download:
        return None
    try:
        files = huggingface_hub.list_repo_files(name)
        wanted = [weights for weights in WEIGHTS if weights in files][:1]
        wanted += ["*.json", "*.model", "*.spm"]
        return Path(
            huggingface_hub.snapshot_download(name, allow_patterns=wanted, ignore_patterns="*/*")
        )
    except OSError as error:
        print(f"{name} cannot be downloaded: {str(error).splitlines()[0]}", file=sys.stderr)
        return None


def family_of(folder: Path) -> str:
    kind = str(json.loads((folder / "config.json").read_text())["model_type"])
    if kind == "m2m_100":
        return "m2m100" if (folder / "vocab.json").exists() else "nllb"
    if kind not in ("marian", "t5"):
        raise SystemExit(f"{folder}: the benchmark does not know the model type {kind}")
    return kind


def find(role: str, name: str | None, download: bool) -> Model:
    if role == "shape":
        script = ROOT / "tests" / "real" / "nllb_shape.py"
        output = subprocess.check_output([sys.executable, script], text=True)
        return Model(role, SHAPE, Path(output.splitlines()[-1]), "nllb")
    names = [name] if name else CANDIDATES[role]
    for candidate in names:
        if folder := locate(candidate, download):
            return Model(role, candidate, folder, family_of(folder))
    raise SystemExit(f"no {role} model: none of {', '.join(names)} can be had")


def converted(model: Model, quantization: str) -> Path:
    """The model as CTranslate2's own converter writes it."""
    written = max(int(path.stat().st_mtime) for path in model.folder.iterdir())
    label = model.folder.name if model.role == "shape" else Path(model.name).name
    path = CACHE / f"{label}-{written}-{quantization}"
    if not path.exists():
        print(f"converting {model.name} to {quantization} for CTranslate2", file=sys.stderr)
        unfinished = path.with_name(path.name + ".part")
        shutil.rmtree(unfinished, ignore_errors=True)
        converter = "from ctranslate2.converters.transformers import main; main()"
        options = ["--model", str(model.folder), "--quantization", quantization]
        command = [sys.executable, "-c", converter, *options, "--output_dir", str(unfinished)]
        subprocess.run(command, check=True)
        unfinished.rename(path)
    return path


def multiply_adds(model: Model) -> tuple[int, int]:
    """The weights that each source token and each target token pass through: at int8, both the
    multiply-adds for one token and the bytes that one pass reads."""
    config = json.loads((model.folder / "config.json").read_text())
    width = config["d_model"]
    if model.family == "t5":
        projection = width * config["num_heads"] * config["d_kv"]
        matrices = 3 if config.get("feed_forward_proj", "").startswith("gated") else 2
        encoder_ffn = decoder_ffn = matrices * width * config["d_ff"]
        encoders = config["num_layers"]
        decoders = config.get("num_decoder_layers", encoders)
    else:
        projection = width * width
        encoder_ffn = 2 * width * config["encoder_ffn_dim"]
        decoder_ffn = 2 * width * config["decoder_ffn_dim"]
        encoders, decoders = config["encoder_layers"], config["decoder_layers"]
    source = encoders * (4 * projection + encoder_ffn) + decoders * 2 * projection
    target = decoders * (6 * projection + decoder_ffn) + width * config["vocab_size"]
    return source, target
