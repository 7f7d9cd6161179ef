"""Comparisons with transformers, CTranslate2 and SentencePiece on small checkpoints."""

import pytest
from harness import Tenure


@pytest.fixture(scope="session")
def tenure(tmp_path_factory):
    return Tenure(tmp_path_factory.mktemp("tenure"))
