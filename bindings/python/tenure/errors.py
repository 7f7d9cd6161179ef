"""An exception for each status of the C API. Most are also the built-in one that fits."""

from __future__ import annotations

from typing import Any


class Error(Exception):
    """The base of all that Tenure raises for a status."""

    index: int | None = None
    """Which of a request's texts or pictures is at fault, counted from 0, if one is."""

    results: list[Any] | None = None
    """From `detect_many` and `classify_many`, if pictures could not be read: each picture's result,
    or its own error. This one is the first of those."""


class ArgumentError(Error, ValueError):
    """An argument or option is out of range, or a tensor cannot be used as it is."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation failed or would pass the memory limit, or a thread could not start."""


class NotFoundError(Error, FileNotFoundError):
    """A file or a model that is needed does not exist."""


class FileError(Error, OSError):
    """The system refused to read or write, or a download failed."""


class FormatError(Error):
    """A model file is damaged or inconsistent."""


class UnsupportedError(Error):
    """Valid, but not something this build can do."""


class LanguageError(Error, ValueError):
    """A language is missing, unknown, or not one of the model's."""


class TextError(Error, ValueError):
    """A text is not valid Unicode."""


class TooLongError(Error, ValueError):
    """An input is past a stated limit."""


class BusyError(Error):
    """Another thread is using the network or stage."""


class TimedOutError(Error, TimeoutError):
    """The work is not done, or the queue has no room, yet."""


class CancelledError(Error):
    """The work was stopped, as by closing its translator."""


class ClosedError(Error):
    """The object has been closed."""


class InCallbackError(Error):
    """The call would destroy or wait for its own caller."""


class DivergedError(Error):
    """In training, the loss or the weights are no longer finite."""


class DeviceError(Error):
    """There is no usable GPU, or its driver reported a failure."""


class EngineError(Error):
    """Another library's engine refused to load or to run."""


_BY_STATUS: dict[int, type[Error]] = {
    1: ArgumentError,
    2: OutOfMemoryError,
    3: NotFoundError,
    4: FileError,
    5: FormatError,
    6: UnsupportedError,
    7: LanguageError,
    8: TextError,
    9: TooLongError,
    10: BusyError,
    11: TimedOutError,
    12: CancelledError,
    13: ClosedError,
    14: InCallbackError,
    15: DivergedError,
    16: DeviceError,
}
