"""Checks with published checkpoints. They are slow, and print their figures."""

import pytest
from harness import Tenure


@pytest.fixture(scope="session")
def tenure(tmp_path_factory):
    runner = Tenure(tmp_path_factory.mktemp("tenure"))
    yield runner
    runner.remove_cache()  # gigabytes, and pytest keeps its last folders


@pytest.fixture
def report(capsys):
    def show(text):
        with capsys.disabled():
            print(f"\n    {text}", end=" ")

    return show
