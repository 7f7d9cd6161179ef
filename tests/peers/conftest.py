"""Comparisons with transformers, CTranslate2 and SentencePiece on small checkpoints."""

import debian_darknet
import pytest

pytest.register_assert_rewrite("harness")

from harness import Tenure  # noqa: E402


@pytest.fixture(scope="session")
def tenure(tmp_path_factory):
    return Tenure(tmp_path_factory.mktemp("tenure"))


@pytest.fixture(scope="module")
def darknet():
    if not debian_darknet.LIBRARY.exists():
        pytest.skip(debian_darknet.ABSENT)
    with debian_darknet.Darknet() as process:
        yield process
