"""Translation."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Sequence
from ctypes import byref, c_size_t, c_uint32
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from . import _abi, _hub, _job
from ._handle import Closing, Handle, Runtime
from ._job import Options, TokenStream, Translation
from ._library import (
    PathLike,
    attempt,
    c_path,
    c_text,
    call,
    choice,
    interruptibly,
    utf8,
    whole,
    word_for,
)
from .errors import FormatError, LanguageError

if TYPE_CHECKING:
    from typing_extensions import Unpack

DEFAULT_MODEL = "facebook/nllb-200-distilled-600M"

# Each caller waits for its own job, so the queue needs no limit of its own.
_QUEUE = 0xFFFFFFFF


@dataclass(frozen=True)
class ModelInfo:
    family: str
    precision: str
    parameters: int
    weights_bytes: int
    max_source_tokens: int
    max_target_tokens: int
    device: str
    kernels: str
    threads: int
    aligns_words: bool
    has_shortlist: bool


@dataclass(frozen=True)
class Language:
    code: str
    """As the model writes it, such as "deu_Latn". Calls take either code, or the name."""
    short_code: str
    name: str
    is_source: bool
    is_target: bool


def _as_list(texts: str | Iterable[str]) -> list[str]:
    if isinstance(texts, bytes | bytearray):
        raise TypeError("a text must be a str: decode the bytes first")
    return [texts] if isinstance(texts, str) else list(texts)


def _reopen(kind: type[Translator], model: str, settings: dict[str, Any]) -> Translator:
    translator = kind.__new__(kind)
    Translator.__init__(translator, model, **settings)
    return translator


class Translator(Closing):
    """A translation model, and the threads that run it.

    `model` is a checkpoint folder, a prepared file, or a Hugging Face OWNER/NAME[@REVISION].
    `source` and `target` are the languages of calls that name none. `cache` is the folder for
    packed weights, or False to pack them in memory.

    Any number of threads may use it at once, and their texts share batches. It works in a forked
    child, and is pickled as a reference to its model.
    """

    def __init__(
        self,
        model: PathLike = DEFAULT_MODEL,
        source: str | None = None,
        target: str | None = None,
        *,
        device: str = "cpu",
        precision: Literal["f32", "f16", "int8", "int4"] | None = None,
        fast: bool = False,
        threads: int | None = None,
        batch: int | None = None,
        batch_tokens: int | None = None,
        memory_limit: int | None = None,
        cache: PathLike | bool = True,
    ) -> None:
        self.source, self.target = source, target
        self._settings = {
            "device": device,
            "precision": precision,
            "fast": fast,
            "threads": threads,
            "batch": batch,
            "batch_tokens": batch_tokens,
            "memory_limit": memory_limit,
            "cache": cache if isinstance(cache, bool) else os.path.abspath(cache),
        }
        model_options = _abi.ModelOptions(
            precision=choice("precision", precision),
            flags=(_abi.MODEL_FAST if fast else 0) | (0 if cache else _abi.MODEL_NO_CACHE),
            cache_folder=None if isinstance(cache, bool) else c_path("cache", cache),
        )
        batch_options = _abi.WorkerOptions(
            batch=whole("batch", batch),
            batch_tokens=whole("batch_tokens", batch_tokens),
            queue=_QUEUE,
        )
        self._runtime = Runtime(device, threads, memory_limit)
        self._model = Handle("model", "translator")
        self._scheduler = Handle("scheduler", "translator")
        self._defaults = _abi.Search()
        try:
            path, self._reference = _hub.locate(model, self._check_languages)
            try:
                interruptibly(lambda cancelled: self._open(path, model_options, cancelled))
            except FormatError:
                if not _hub.repair(path, self._reference):
                    raise
                interruptibly(lambda cancelled: self._open(path, model_options, cancelled))
            with self._model as pointer:
                call("search_defaults", pointer, byref(self._defaults))
                call("scheduler_create", pointer, byref(batch_options), self._scheduler.out)
        except BaseException:
            self.close()
            raise

    def _open(self, path: str, options: _abi.ModelOptions, cancelled: threading.Event) -> None:
        options.progress = _abi.Progress(lambda *_: cancelled.is_set())
        with self._runtime as runtime, self._model:
            call("model_open", runtime, c_path("model", path), byref(options), self._model.out)

    def _check_languages(self, folder: Path) -> None:
        """A mistyped language should not cost gigabytes."""
        if self.source is None or self.target is None:
            return
        options = _abi.ModelOptions(flags=_abi.MODEL_NO_WEIGHTS)
        languages = c_text("source", self.source), c_text("target", self.target)
        model, count = Handle("model", "model"), c_size_t()
        with self._runtime as runtime, model as pointer:
            attempt("model_open", runtime, c_path("model", folder), byref(options), model.out)
            failure = attempt("model_tokenize", pointer, *languages, b"", 0, None, 0, byref(count))
        model.close()
        if isinstance(failure, LanguageError):
            raise failure

    def close(self) -> None:
        """Cancels other threads' translations, ends the threads and gives back the memory."""
        self._scheduler.close()
        self._model.close()
        self._runtime.close()

    def __reduce__(self) -> tuple[Any, ...]:
        ours = {"_settings", "_runtime", "_model", "_scheduler", "_defaults", "_reference"}
        settings = {**self._settings, "source": self.source, "target": self.target}
        state = {name: value for name, value in vars(self).items() if name not in ours}
        return _reopen, (type(self), self._reference, settings), state

    def __repr__(self) -> str:
        return f"<tenure.Translator {self._reference!r} on {self._runtime.device}>"

    @property
    def info(self) -> ModelInfo:
        model = _abi.ModelInfo()
        with self._model as pointer, self._runtime:
            call("model_describe", pointer, byref(model))
            runtime = self._runtime.describe()
            return ModelInfo(
                family=model.family.decode(),
                precision=word_for("precision", model.precision),
                parameters=model.parameters,
                weights_bytes=model.weights_bytes,
                max_source_tokens=model.max_source_tokens,
                max_target_tokens=model.max_target_tokens,
                device=self._runtime.device,
                kernels=runtime.kernels.decode(),
                threads=runtime.threads,
                aligns_words=bool(model.aligns_words),
                has_shortlist=bool(model.has_shortlist),
            )

    def languages(self) -> list[Language]:
        """Those that the model's files name. A model that names none takes any."""
        found: list[Language] = []

        def visit(_: object, pointer: Any) -> None:
            each = pointer.contents
            texts = each.code.decode(), each.short_code.decode(), each.name.decode()
            found.append(Language(*texts, bool(each.is_source), bool(each.is_target)))

        with self._model as model:
            visitor = _abi.LanguageVisitor(visit)
            interruptibly(lambda _: call("model_languages", model, visitor, None))
        return found

    @property
    def allocated_bytes(self) -> int:
        """The host memory that it holds now, without mapped files."""
        with self._model:
            return int(self._runtime.describe().allocated_bytes)

    def trim(self) -> None:
        """Gives back the caches that earlier batches have grown. BusyError if it is translating."""
        with self._scheduler as pointer:
            call("scheduler_trim", pointer)

    def _request(
        self,
        texts: list[str],
        source: str | None,
        target: str | None,
        options: Options,
        prefix: str | Sequence[str | None] | None = None,
        n_best: int = 1,
    ) -> _abi.Request:
        request = _job.make_request(
            texts, source or self.source, target or self.target, self._defaults, options, n_best
        )
        if prefix is not None:
            prefixes = [prefix] * len(texts) if isinstance(prefix, str) else prefix
            request.prefixes = _job.texts_of("prefixes", prefixes, len(texts))
        return request

    @overload
    def translate(  # type: ignore[overload-overlap]
        self,
        texts: str,
        source: str | None = None,
        target: str | None = None,
        *,
        prefix: str | None = None,
        **options: Unpack[Options],
    ) -> str: ...

    @overload
    def translate(
        self,
        texts: Iterable[str],
        source: str | None = None,
        target: str | None = None,
        *,
        prefix: str | Sequence[str | None] | None = None,
        **options: Unpack[Options],
    ) -> list[str]: ...

    def translate(
        self,
        texts: str | Iterable[str],
        source: str | None = None,
        target: str | None = None,
        *,
        prefix: str | Sequence[str | None] | None = None,
        **options: Unpack[Options],
    ) -> str | list[str]:
        """The translation of one text, or of each of many. `prefix` is how it must begin."""
        request = self._request(_as_list(texts), source, target, options, prefix)
        results = [best[0].text for best in _job.run(self._scheduler, request)]
        return results[0] if isinstance(texts, str) else results

    @overload
    def search(  # type: ignore[overload-overlap]
        self,
        texts: str,
        source: str | None = None,
        target: str | None = None,
        *,
        n_best: int = 1,
        prefix: str | None = None,
        **options: Unpack[Options],
    ) -> list[Translation]: ...

    @overload
    def search(
        self,
        texts: Iterable[str],
        source: str | None = None,
        target: str | None = None,
        *,
        n_best: int = 1,
        prefix: str | Sequence[str | None] | None = None,
        **options: Unpack[Options],
    ) -> list[list[Translation]]: ...

    def search(
        self,
        texts: str | Iterable[str],
        source: str | None = None,
        target: str | None = None,
        *,
        n_best: int = 1,
        prefix: str | Sequence[str | None] | None = None,
        **options: Unpack[Options],
    ) -> list[Translation] | list[list[Translation]]:
        """As `translate`, but gives the `n_best` translations, best first, with their scores."""
        request = self._request(_as_list(texts), source, target, options, prefix, n_best)
        results = _job.run(self._scheduler, request)
        return results[0] if isinstance(texts, str) else results

    @overload
    def score(  # type: ignore[overload-overlap]
        self,
        texts: str,
        translations: str,
        source: str | None = None,
        target: str | None = None,
        **options: Unpack[Options],
    ) -> Translation: ...

    @overload
    def score(
        self,
        texts: Iterable[str],
        translations: Iterable[str],
        source: str | None = None,
        target: str | None = None,
        **options: Unpack[Options],
    ) -> list[Translation]: ...

    def score(
        self,
        texts: str | Iterable[str],
        translations: str | Iterable[str],
        source: str | None = None,
        target: str | None = None,
        **options: Unpack[Options],
    ) -> Translation | list[Translation]:
        """How likely the model finds each of these translations."""
        request = self._request(_as_list(texts), source, target, options)
        targets = _as_list(translations)
        for translation in targets:
            utf8("each translation", translation)  # to the library, None asks for a search
        request.targets = _job.texts_of("translations", targets, request.count)
        results = [best[0] for best in _job.run(self._scheduler, request)]
        return results[0] if isinstance(texts, str) else results

    def stream(
        self,
        text: str,
        source: str | None = None,
        target: str | None = None,
        *,
        prefix: str | None = None,
        **options: Unpack[Options],
    ) -> TokenStream:
        """The tokens of one translation as they are chosen, greedily or by sampling."""
        options.setdefault("beam", 1)
        stream = TokenStream(
            self._scheduler, self._request([text], source, target, options, prefix)
        )
        stream._job.kept.append(self)
        return stream

    def tokenize(
        self, text: str, source: str | None = None, target: str | None = None
    ) -> list[int]:
        """The encoder's input ids, special tokens included."""
        data, count = utf8("the text", text), c_size_t()
        languages = c_text("source", source or self.source), c_text("target", target or self.target)
        with self._model as model:
            call("model_tokenize", model, *languages, data, len(data), None, 0, byref(count))
            ids = (c_uint32 * count.value)()
            call("model_tokenize", model, *languages, data, len(data), ids, len(ids), byref(count))
        return list(ids)
