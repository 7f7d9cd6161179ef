"""The program as its users meet it, on the tiny checkpoints and a mock hub."""

import signal

import pytest

pytest.register_assert_rewrite("program")

from program import Program  # noqa: E402

# A background job or nohup ignores these, and the program would inherit that. A handler is not
# inherited.
for number in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.fixture
def tenure(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("home"))
