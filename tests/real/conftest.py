"""Checks with published checkpoints. They are slow, and print their figures."""

import sys
from pathlib import Path

import pytest
from harness import Tenure

# Last, so that the benchmark's modules hide none of the tests'.
sys.path.append(str(Path(__file__).parents[2] / "bench"))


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


@pytest.fixture(scope="session")
def trained():
    """Gives the folder of a trained Firefox model, "enpt" or "pten", or skips the test."""
    import firefox_models

    try:
        return {pair: firefox_models.trained(pair) for pair in firefox_models.FOLDERS}.__getitem__
    except firefox_models.Unavailable as error:
        pytest.skip(str(error))
