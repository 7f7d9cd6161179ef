"""Tenure: offline translation and Darknet networks, on the CPU or between other CUDA streams."""

from . import tensorrt, verify
from ._job import Alignment, Options, Token, TokenStream, Translation
from ._library import functions as _functions
from .errors import (
    ArgumentError,
    BusyError,
    CancelledError,
    ClosedError,
    DeviceError,
    DivergedError,
    EngineError,
    Error,
    FileError,
    FormatError,
    InCallbackError,
    LanguageError,
    NotFoundError,
    OutOfMemoryError,
    TextError,
    TimedOutError,
    TooLongError,
    UnsupportedError,
)
from .network import Box, Detection, Label, Network, NetworkInfo
from .run import Placement, Run, Snapshot
from .stage import Call, Stage
from .tensor import Tensor
from .translator import Language, ModelInfo, Translator

__version__: str = _functions["version"]().decode()

__all__ = [
    "Alignment",
    "ArgumentError",
    "Box",
    "BusyError",
    "Call",
    "CancelledError",
    "ClosedError",
    "Detection",
    "DeviceError",
    "DivergedError",
    "EngineError",
    "Error",
    "FileError",
    "FormatError",
    "InCallbackError",
    "Label",
    "Language",
    "LanguageError",
    "ModelInfo",
    "Network",
    "NetworkInfo",
    "NotFoundError",
    "Options",
    "OutOfMemoryError",
    "Placement",
    "Run",
    "Snapshot",
    "Stage",
    "Tensor",
    "TextError",
    "TimedOutError",
    "Token",
    "TokenStream",
    "TooLongError",
    "Translation",
    "Translator",
    "UnsupportedError",
    "tensorrt",
    "verify",
]
