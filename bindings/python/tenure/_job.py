"""Requests to a scheduler, and their results."""

from __future__ import annotations

import ctypes
import itertools
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from ctypes import byref, c_char_p, c_size_t, c_void_p
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from . import _abi
from ._handle import Closing, Handle
from ._library import SLICE_MS, c_text, call, choice, functions, is_done, utf8, whole, word_for
from .errors import ArgumentError

# A stream looks for new tokens this often.
_STREAM_SLICE_MS = 2


class Options(TypedDict, total=False):
    """How to translate. What is left out is as the checkpoint says."""

    beam: int
    min_length: int
    max_length: int
    stop_rule: Literal["transformers", "transformers_early", "transformers_never", "ctranslate2"]
    length_penalty: float
    patience: float
    repetition_penalty: float
    no_repeat_ngram: int
    sample: bool
    top_k: int
    top_p: float
    temperature: float
    seed: int
    suppressed: Sequence[str]
    no_shortlist: bool
    input: Literal["text", "segment", "pieces"]
    glossary: Mapping[str, str | None]
    """Terms and their translations; None leaves a term alone."""
    align: bool
    """Fill each `Translation`'s `sentences` and `words`."""
    force_pair: bool
    """Ask the model even for a pair that it does not list, or for a language into itself."""


@dataclass(frozen=True)
class Alignment:
    """A part of a translation and where it came from, each as the start and end of a slice."""

    source: tuple[int, int]
    target: tuple[int, int]


@dataclass(frozen=True)
class Translation:
    text: str
    score: float
    """The log-probability, normalised by length."""
    finish: str
    """Why it ended: "end", or cut at the "length" limit or out of a "loop"."""
    tokens: tuple[int, ...]
    token_scores: tuple[float, ...]
    segments: tuple[str, ...]
    """The sources that the model saw."""
    flags: frozenset[str]
    """Any of "retried", "fallback", "too_short", "too_long", "unknown" and "number"."""
    sentences: tuple[Alignment, ...] = ()
    """With `align`, one for each segment."""
    words: tuple[Alignment, ...] = ()
    """With `align`, if the model aligns words."""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Token:
    text: str
    """What it adds to the translation: whole characters, perhaps none."""
    id: int
    score: float


def texts_of(name: str, texts: Sequence[str | None], count: int) -> Any:
    if len(texts) != count:
        raise ArgumentError(f"there are {count} texts but {len(texts)} {name}")
    return (c_char_p * count)(*(c_text(f"each of the {name}", text) for text in texts))


def _set_option(request: _abi.Request, search: _abi.Search, name: str, value: Any) -> None:
    if name == "input":
        request.input = choice("input", value)
    elif name == "align":
        request.flags |= _abi.REQUEST_ALIGN if value else 0
    elif name == "force_pair":
        request.flags |= _abi.REQUEST_FORCE_PAIR if value else 0
    elif name == "glossary":
        terms = [_abi.Term(c_text("a term", a), c_text("a term", b)) for a, b in value.items()]
        request.glossary, request.glossary_count = (_abi.Term * len(terms))(*terms), len(terms)
    elif name == "stop_rule":
        search.stop_rule = choice(name, value, "stop")
    elif name == "suppressed":
        pieces = [value] if isinstance(value, str) else list(value)
        search.suppressed = texts_of("suppressed pieces", pieces, len(pieces))
        search.suppressed_count = len(pieces)
    elif isinstance(getattr(search, name), float):
        setattr(search, name, value)
    else:
        setattr(search, name, whole(name, value, 64 if name == "seed" else 32))


def make_request(
    texts: Sequence[str],
    source: str | None,
    target: str | None,
    defaults: _abi.Search,
    options: Mapping[str, Any],
    n_best: int = 1,
) -> _abi.Request:
    encoded = [utf8("each text", text) for text in texts]
    search = _abi.Search.from_buffer_copy(defaults)
    request = _abi.Request(
        texts=(c_char_p * len(encoded))(*encoded),
        lengths=(c_size_t * len(encoded))(*map(len, encoded)),
        count=len(encoded),
        search=ctypes.pointer(search),
        to=c_text("target", target),
        **{"from": c_text("source", source)},
    )
    search.n_best = whole("n_best", n_best)
    if options.get("sample"):
        search.beam = 1
    elif not search.sample or "sample" in options:
        search.beam = max(search.beam, search.n_best)
    for name, value in options.items():
        if name not in Options.__annotations__:
            known = ", ".join(Options.__annotations__)
            raise TypeError(f"{name!r} is not an option; the options are {known}")
        if value is not None:
            _set_option(request, search, name, value)
    return request


def _indices(text: bytes) -> list[int]:
    """For each offset in UTF-8, the index in the string."""
    return list(itertools.accumulate((byte & 0xC0 != 0x80 for byte in text), initial=0))


def _alignments(ranges: Any, source: list[int], target: list[int]) -> tuple[Alignment, ...]:
    return tuple(
        Alignment(
            (source[each.source_start], source[each.source_start + each.source_length]),
            (target[each.start], target[each.start + each.length]),
        )
        for each in ranges
    )


def _copy(result: _abi.Translation, source: list[int]) -> Translation:
    text = ctypes.string_at(result.text, result.length)
    target = _indices(text) if result.sentence_count else []
    return Translation(
        text=text.decode(),
        sentences=_alignments(result.sentences[: result.sentence_count], source, target),
        words=_alignments(result.words[: result.word_count], source, target),
        score=result.score,
        finish=word_for("finish", result.finish),
        tokens=tuple(result.tokens[: result.token_count]),
        token_scores=tuple(result.token_scores[: result.token_count]),
        segments=tuple(text.decode() for text in result.segments[: result.segment_count]),
        flags=frozenset(
            name for name, bit in _abi.ENUMS["translation"].items() if name and result.flags & bit
        ),
    )


def _results(job: c_void_p, request: _abi.Request, index: int) -> list[Translation]:
    source = []
    if request.flags & _abi.REQUEST_ALIGN:
        text = ctypes.cast(request.texts, ctypes.POINTER(c_void_p))[index]
        source = _indices(ctypes.string_at(text, request.lengths[index]))
    results: list[Translation] = []
    while result := functions["job_translation"](job, index, len(results)):
        results.append(_copy(result.contents, source))
    return results


def run(scheduler: Handle, request: _abi.Request) -> list[list[Translation]]:
    job = Handle("job", "job")
    try:
        with scheduler as pointer:
            call("scheduler_submit", pointer, byref(request), 0, job.out)
        with job as pointer:
            while not is_done("job_wait", pointer, SLICE_MS):
                pass
            return [_results(pointer, request, index) for index in range(request.count)]
    finally:
        job.close()


def _take_token(user: int, pointer: Any) -> int:
    token = pointer.contents
    waiting: deque[Token] = ctypes.cast(user, ctypes.py_object).value
    waiting.append(Token(token.text.decode(), token.id, token.score))
    return 0


_on_token = _abi.OnToken(_take_token)


def _stop(job: c_void_p) -> None:
    functions["job_cancel"](job)
    functions["job_wait"](job, _abi.FOREVER, None)


class TokenStream(Closing, Iterator[Token]):
    """Tokens as they are chosen. Closing or dropping it cancels the rest."""

    result: Translation | None = None
    """The whole translation, once the last token has been taken."""

    def __init__(self, scheduler: Handle, request: _abi.Request) -> None:
        self._waiting: deque[Token] = deque()
        self._request = request
        self._is_done = False
        self._job = Handle("job", "stream", self._waiting)
        # The decoding thread must not call into an interpreter that is being taken down.
        self._job.at_exit(_stop)
        if not Handle.is_exiting:
            request.on_token, request.on_token_user = _on_token, id(self._waiting)
        with scheduler as pointer:
            call("scheduler_submit", pointer, byref(request), 0, self._job.out)
        if Handle.is_exiting:
            self.close()

    def __next__(self) -> Token:
        if self.result is not None:
            raise StopIteration
        with self._job as job:
            while not self._waiting and not self._is_done:
                self._is_done = is_done("job_wait", job, _STREAM_SLICE_MS)
            if self._waiting:
                return self._waiting.popleft()
            self.result = _results(job, self._request, 0)[0]
        self.close()
        raise StopIteration

    def close(self) -> None:
        self._job.close()
