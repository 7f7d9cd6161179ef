"""Comparisons with transformers, CTranslate2 and SentencePiece on small checkpoints."""

import pytest

pytest.register_assert_rewrite("harness")

from harness import Tenure  # noqa: E402


@pytest.fixture(scope="session")
def tenure(tmp_path_factory):
    return Tenure(tmp_path_factory.mktemp("tenure"))
