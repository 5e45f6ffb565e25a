import pytest
import torch

from tests.training.tiny import TINY
from xiyolo_search.datasets import load_dataset, write_shapes_dataset
from xiyolo_search.networks.genome import write_genome


@pytest.fixture(scope="package", autouse=True)
def one_thread():
    """Tiny networks gain nothing from threads, and lose much on a busy machine."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        yield
    torch.set_num_threads(before)


@pytest.fixture(scope="package")
def shapes_path(tmp_path_factory):
    return write_shapes_dataset(tmp_path_factory.mktemp("shapes"), 128, 32, TINY.size)


@pytest.fixture(scope="package")
def shapes(shapes_path):
    return load_dataset(shapes_path)


@pytest.fixture(scope="package")
def tiny_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("genome") / "tiny.toml"
    write_genome(path, TINY)
    return path
