"""Tenure through ctypes. The structs are those of include/tenure/."""

import ctypes
from collections.abc import Iterator
from ctypes import POINTER, Structure, byref, c_char_p, c_float, c_size_t, c_uint32, c_void_p
from typing import TypeVar

from engine import Search, Setup, starts_with_tag

MODEL_FAST = 1
STOP_CTRANSLATE2 = 3
INPUT_SEGMENT = 1


class Error(Structure):
    _fields_ = (("status", c_uint32), ("input", c_uint32), ("message", ctypes.c_char * 1016))


class RuntimeOptions(Structure):
    _fields_ = (
        ("size", c_size_t),
        *((name, c_void_p) for name in ("allocator", "log", "log_user", "device")),
        ("kernels", c_char_p),
        ("threads", c_uint32),
        ("profile", c_uint32),
    )


class RuntimeInfo(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("device", c_char_p),
        ("kernels", c_char_p),
        ("allocated_bytes", ctypes.c_uint64),
        ("threads", c_uint32),
        ("reserved", c_uint32),
    )


class ModelOptions(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("precision", c_uint32),
        ("flags", c_uint32),
        *((name, c_void_p) for name in ("cache_folder", "progress", "progress_user")),
    )


class WorkerOptions(Structure):
    _fields_ = (
        ("size", c_size_t),
        *((name, c_uint32) for name in ("batch", "batch_tokens", "queue", "reserved")),
    )


class SearchOptions(Structure):
    _fields_ = (
        ("size", c_size_t),
        *((name, c_uint32) for name in ("beam", "n_best", "min_length", "max_length", "stop_rule")),
        *((name, c_float) for name in ("length_penalty", "patience", "repetition_penalty")),
        *((name, c_uint32) for name in ("no_repeat_ngram", "sample", "top_k")),
        ("top_p", c_float),
        ("temperature", c_float),
        ("reserved", c_uint32),
        ("seed", ctypes.c_uint64),
        ("suppressed", c_void_p),
        ("suppressed_count", c_size_t),
    )


class Request(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("texts", POINTER(c_char_p)),
        ("lengths", c_void_p),
        ("count", c_size_t),
        ("source", c_char_p),
        ("target", c_char_p),
        ("search", POINTER(SearchOptions)),
        ("prefixes", c_void_p),
        ("targets", POINTER(c_char_p)),
        ("on_token", c_void_p),
        ("on_token_user", c_void_p),
        ("input", c_uint32),
        ("reserved", c_uint32),
    )


class Translation(Structure):
    """The fields that the benchmark reads, and those before them."""

    _fields_ = (
        ("text", c_char_p),
        ("length", c_size_t),
        ("tokens", c_void_p),
        ("token_scores", POINTER(c_float)),
        ("token_count", c_size_t),
    )


Sized = TypeVar("Sized", bound=Structure)


def sized(kind: type[Sized], **fields: object) -> Sized:
    return kind(size=ctypes.sizeof(kind), **fields)


def strings(texts: list[str]) -> ctypes.Array[c_char_p]:
    return (c_char_p * len(texts))(*(text.encode() for text in texts))


class Tenure:
    """Its handles last as long as the process."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.library = ctypes.CDLL(setup.binary)
        self.library.tenure_version.restype = c_char_p
        self.library.tenure_job_translation.restype = POINTER(Translation)
        self.library.tenure_job_translation.argtypes = (c_void_p, c_size_t, c_size_t)
        kernels = setup.kernels.encode() if setup.kernels else None
        runtime = sized(RuntimeOptions, kernels=kernels, threads=setup.threads)
        self.runtime = self.create("runtime_create", byref(runtime))
        model = sized(ModelOptions, flags=MODEL_FAST if setup.fast else 0)
        self.model = self.create("model_open", self.runtime, setup.folder.encode(), byref(model))
        self.workers: dict[int, c_void_p] = {}

    def call(self, name: str, *arguments: object) -> None:
        error = Error()
        if self.library[f"tenure_{name}"](*arguments, byref(error)) != 0:
            raise RuntimeError(f"tenure_{name}: {error.message.decode()}")

    def create(self, name: str, *arguments: object) -> c_void_p:
        handle = c_void_p()
        self.call(name, *arguments, byref(handle))
        return handle

    def describe(self) -> str:
        info = sized(RuntimeInfo)
        self.call("runtime_describe", self.runtime, byref(info))
        return f"{self.library.tenure_version().decode()}, {info.kernels.decode()} kernels"

    def run(
        self, texts: list[str], target: str, batch: int, **more: object
    ) -> Iterator[Translation]:
        if batch not in self.workers:
            options = sized(WorkerOptions, batch=batch)
            self.workers[batch] = self.create("worker_create", self.model, byref(options))
        request = sized(
            Request,
            texts=strings(texts),
            count=len(texts),
            source=b"en",
            target=target.encode(),
            input=INPUT_SEGMENT,
            **more,
        )
        job = self.create("worker_run", self.workers[batch], byref(request))
        for index in range(len(texts)):
            yield self.library.tenure_job_translation(job, index, 0).contents
        self.library.tenure_job_destroy(byref(job))

    def translate(self, texts: list[str], search: Search) -> tuple[list[str], int]:
        options = sized(SearchOptions)
        self.call("search_defaults", self.model, byref(options))
        options.beam, options.stop_rule = search.beam, STOP_CTRANSLATE2
        options.min_length, options.max_length = search.min_length, search.max_length
        options.length_penalty, options.repetition_penalty, options.no_repeat_ngram = 1, 1, 0
        translations, tokens = [], 0
        for result in self.run(texts, search.target, search.batch, search=ctypes.pointer(options)):
            translations.append(result.text.decode())
            tokens += result.token_count
        return translations, tokens

    def score(self, texts: list[str], translations: list[str], target: str) -> list[list[float]]:
        first = int(starts_with_tag(self.setup.family))
        results = self.run(texts, target, 32, targets=strings(translations))
        return [result.token_scores[first : result.token_count] for result in results]
