import pytest

from benchmarks.search.h100 import h100_estimator


@pytest.fixture(scope="session")
def estimator():
    return h100_estimator(20)
