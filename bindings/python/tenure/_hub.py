"""Models by their Hugging Face names: the same files as the program fetches, in its cache."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ._library import PathLike
from ._retries import patiently
from .errors import Error, FileError, FormatError, NotFoundError

# config.json comes last, so that a snapshot that has it has the others.
SMALL_FILES = """generation_config.json tokenizer_config.json special_tokens_map.json
    added_tokens.json tokenizer.json spiece.model sentencepiece.model sentencepiece.bpe.model
    tokenizer.model source.spm target.spm vocab.json target_vocab.json merges.txt
    shared_vocabulary.json shared_vocabulary.txt source_vocabulary.json source_vocabulary.txt
    target_vocabulary.json target_vocabulary.txt config.json""".split()

# The first that a repository has is the one that the library would choose.
WEIGHTS_FILES = """model.safetensors model.safetensors.index.json pytorch_model.bin
    pytorch_model.bin.index.json model.bin""".split()

# Any one of these is enough to tokenize with.
_TOKENIZERS = [
    "tokenizer.json",
    "spiece.model",
    "sentencepiece.model",
    "sentencepiece.bpe.model",
    "tokenizer.model",
    "source.spm target.spm vocab.json",
    "vocab.json merges.txt",
]
_VOCABULARIES = [
    "shared_vocabulary.json",
    "shared_vocabulary.txt",
    "source_vocabulary.json target_vocabulary.json",
    "source_vocabulary.txt target_vocabulary.txt",
]

_PART = r"[A-Za-z0-9_-][A-Za-z0-9._-]*"
_NAME = re.compile(rf"({_PART}/{_PART})(?:@({_PART}(?:/{_PART})*))?")
_MAX_INDEX_BYTES = 16 << 20
_EXTENSIONS = tuple(".tenure .argosmodel .bin .npz .gz .tgz .zip .safetensors .json".split())


def _offline_variable() -> str | None:
    """huggingface_hub reads these only once, and lets the first overrule the second."""
    names = ("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE")
    is_on = {"1", "on", "yes", "true"}.__contains__
    return next((name for name in names if is_on(os.environ.get(name, "").lower())), None)


def _looks_like_a_path(model: str) -> bool:
    """A mistyped path is the user's own business, and is not sent to the hub."""
    owner = model.partition("/")[0]
    is_local = owner == "models" or os.path.isdir(owner) or model.lower().endswith(_EXTENSIONS)
    return is_local and "@" not in model


def _shards(folder: Path, weights: str) -> list[str]:
    if not weights.endswith(".index.json"):
        return []
    path = folder / weights
    try:
        if path.stat().st_size > _MAX_INDEX_BYTES:
            raise ValueError("it is larger than 16 MiB")
        shards = sorted(set(json.loads(path.read_bytes())["weight_map"].values()))
        if not shards or not all(re.fullmatch(_PART, shard) for shard in shards):
            raise ValueError("its shards are not plain file names")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as failure:
        raise FormatError(f"{path}: not a usable index: {failure}") from None
    return shards


def _has_one_of(folder: Path, sets: list[str]) -> bool:
    return any(all((folder / name).exists() for name in names.split()) for names in sets)


def _cached(name: str, revision: str) -> tuple[Path | None, bool]:
    """A snapshot that can be opened, and whether there is nothing more to ask the hub for."""
    from huggingface_hub import try_to_load_from_cache

    found = (try_to_load_from_cache(name, file, revision=revision) for file in WEIGHTS_FILES)
    weights = next((Path(path) for path in found if isinstance(path, str)), None)
    if weights is None:
        return None, False
    folder = weights.parent
    # An index that cannot be read is fetched again once opening it has failed.
    with contextlib.suppress(FormatError):
        if not all((folder / shard).exists() for shard in _shards(folder, weights.name)):
            return None, False
    if _has_one_of(folder, _VOCABULARIES):
        return folder, True
    if not (folder / "config.json").exists() or not _has_one_of(folder, _TOKENIZERS):
        return None, False
    return folder, try_to_load_from_cache(name, SMALL_FILES[0], revision=revision) is not None


def _download(
    name: str, revision: str, before_weights: Callable[[Path], None], is_optional: bool
) -> Path:
    from huggingface_hub import HfApi, hf_hub_download
    from huggingface_hub.utils import EntryNotFoundError

    if variable := _offline_variable():
        raise OSError(f"{variable} forbids a download")
    info = patiently(partial(HfApi().model_info, name, revision=revision), not is_optional)
    listed = {sibling.rfilename for sibling in info.siblings or []}
    weights = next((file for file in WEIGHTS_FILES if file in listed), None)
    if weights is None:
        raise FormatError(f"{name} has no weights: it lacks all of {', '.join(WEIGHTS_FILES)}")

    def fetch(file: str) -> Path:
        download = partial(hf_hub_download, name, file, revision=revision)
        folder = Path(patiently(download, not is_optional)).parent
        if folder.name != info.sha:
            raise FileError(f"{name} changed while it was being downloaded; try again")
        return folder

    if SMALL_FILES[0] not in listed:
        with contextlib.suppress(EntryNotFoundError, OSError):
            fetch(SMALL_FILES[0])  # the cache then remembers that there is none
    folders = [fetch(file) for file in SMALL_FILES if file in listed]
    if folders:
        before_weights(folders[0])
    folder = fetch(weights)
    for shard in _shards(folder, weights):
        fetch(shard)
    return folder


def locate(model: PathLike, before_weights: Callable[[Path], None]) -> tuple[str, str]:
    """The model's path here, and a name by which another process finds the very same model.

    `before_weights` sees a snapshot that has all but the weights, and may raise to save fetching
    them. The network is used only if the cache lacks something.
    """
    if not isinstance(model, str) or os.path.lexists(model):
        return os.fspath(model), os.path.abspath(model)
    match = _NAME.fullmatch(model)
    if not match:
        raise NotFoundError(
            f"{model}: no such file or folder, and not a Hugging Face name such as "
            "google-t5/t5-small"
        )
    name, revision = match[1], match[2] or "main"
    from huggingface_hub.utils import RepositoryNotFoundError, RevisionNotFoundError

    folder = None
    try:
        folder, is_complete = _cached(name, revision)
        if folder is None and _looks_like_a_path(model):
            raise NotFoundError(
                f"{model}: no such file or folder; if it is a Hugging Face name, write {model}@main"
            )
        if folder is None or not is_complete:
            folder = _download(name, revision, before_weights, is_optional=folder is not None)
    except Error:
        raise
    except Exception as failure:  # their types differ between releases of huggingface_hub
        if folder is None:
            is_absent = isinstance(failure, RepositoryNotFoundError | RevisionNotFoundError)
            raise (NotFoundError if is_absent else FileError)(
                f"{model}: no such file or folder, and it cannot be downloaded: {failure}"
            ) from failure
    return str(folder), f"{name}@{folder.name}"


def _has_checksum(path: Path, checksum: str) -> bool:
    """The SHA-256 of a large file, or git's SHA-1 of a small one."""
    header = b"blob %d\0" % path.stat().st_size
    digest = hashlib.sha256() if len(checksum) == 64 else hashlib.sha1(header)
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest() == checksum


def repair(path: str, reference: str) -> bool:
    """Fetches again the files of a located model that differ from the hub's. False if none does."""
    name, _, commit = reference.partition("@")
    if os.path.isabs(reference) or _offline_variable():
        return False
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    folder = Path(path)

    def fetch_if_damaged(file: str) -> bool:
        address = hf_hub_url(name, file, revision=commit)
        checksum = patiently(partial(get_hf_file_metadata, address)).etag or ""
        if (folder / file).exists() and _has_checksum(folder / file, checksum):
            return False
        patiently(partial(hf_hub_download, name, file, revision=commit, force_download=True))
        return True

    weights = next(file for file in WEIGHTS_FILES if (folder / file).exists())
    try:
        present = [file for file in SMALL_FILES if (folder / file).exists()]
        fetched = [fetch_if_damaged(file) for file in [*present, weights]]
        fetched += [fetch_if_damaged(shard) for shard in _shards(folder, weights)]
    except Error:
        raise
    except Exception as failure:
        raise FileError(f"{name} is damaged, and cannot be fetched again: {failure}") from failure
    return any(fetched)
