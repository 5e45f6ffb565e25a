"""Real data that is not ours to ship. It lies beside the checkout, where it is present at all."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED_DATA = ROOT.parent / "shared" / "data"


def shared_data(relative_path):
    """The path of a file or folder of real data, or a skip of the calling test."""
    path = SHARED_DATA / relative_path
    if not path.exists():
        pytest.skip(f"needs ../shared/data/{relative_path}")
    return path
