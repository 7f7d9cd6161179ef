"""The program as its users meet it, on the tiny checkpoints and a mock hub."""

import pytest

pytest.register_assert_rewrite("program")

from program import Program  # noqa: E402


@pytest.fixture
def tenure(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("home"))
