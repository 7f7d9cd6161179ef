"""Waiting out a hub that fails for a while, as the program does."""

from __future__ import annotations

import email.utils
import os
import time
from collections.abc import Callable
from typing import TypeVar

from .errors import ArgumentError

_Result = TypeVar("_Result")
_LONGEST_BACK_OFF, _LONGEST_RETRY_AFTER = 8.0, 300
_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
# By name, since huggingface_hub uses requests or httpx according to its release.
_PASSING_ERRORS = {"ConnectionError", "Timeout", "ChunkedEncodingError", "TransportError"}
_LASTING_ERRORS = {"OfflineModeIsEnabled", "SSLError", "UnsupportedProtocol"}


def _seconds(retry_after: str) -> float:
    if retry_after.strip().isdecimal():
        return float(retry_after)
    date = email.utils.parsedate_tz(retry_after)
    return email.utils.mktime_tz(date) - time.time() if date else 0


def _wait_asked(failure: BaseException | None) -> float | None:
    """The seconds that the server asks for, or 0; None if trying again cannot help."""
    while failure is not None:
        response = getattr(failure, "response", None)
        kinds = {kind.__name__ for kind in type(failure).__mro__}
        if kinds & _LASTING_ERRORS:
            return None
        if kinds & _PASSING_ERRORS:
            return 0
        if response is not None:
            is_passing = response.status_code in _PASSING_STATUSES
            return _seconds(response.headers.get("Retry-After", "")) if is_passing else None
        failure = failure.__cause__
    return None


def patiently(request: Callable[[], _Result], may_wait: bool = True) -> _Result:
    retries = os.environ.get("TENURE_DOWNLOAD_RETRIES") or "5"
    if not retries.isdecimal():
        raise ArgumentError(f"TENURE_DOWNLOAD_RETRIES must be a whole number, not {retries!r}")
    back_off = 0.5
    for _ in range(int(retries) if may_wait else 0):
        try:
            return request()
        except Exception as failure:
            asked = _wait_asked(failure)
            if asked is None or asked > _LONGEST_RETRY_AFTER:
                raise
        time.sleep(max(asked, back_off))
        back_off = min(2 * back_off, _LONGEST_BACK_OFF)
    return request()
