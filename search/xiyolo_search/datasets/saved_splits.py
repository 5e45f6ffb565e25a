"""The file that keeps the splits that we made, as the split of each image's name."""

import hashlib
import json
import os
from pathlib import Path

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.files import write_atomically

SPLITS_FILE = "xiyolo-splits.json"
_FORMAT_VERSION = 1


def load_splits(root: Path) -> dict[str, str]:
    return _read(_writable_file(root)) | _read(root / SPLITS_FILE)


def save_splits(root: Path, splits: dict[str, str]) -> Path:
    file = _writable_file(root)
    write_atomically(file, json.dumps({"version": _FORMAT_VERSION, "images": splits}, indent=1))
    return file


def _writable_file(root: Path) -> Path:
    """In the data set's folder or, if that is read-only, in the user's own."""
    if os.access(root, os.W_OK):
        return root / SPLITS_FILE
    import platformdirs

    digest = hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:16]
    return platformdirs.user_data_path("xiyolo") / "splits" / f"{digest}.json"


def _read(file: Path) -> dict[str, str]:
    if not file.exists():
        return {}
    try:
        document = json.loads(file.read_bytes())
        if document["version"] > _FORMAT_VERSION:
            raise XiyoloError(f"{file} was written by a newer XiYOLO. Upgrade to read it.")
        if not set(document["images"].values()) <= {"train", "val", "test"}:
            raise ValueError
    except (ValueError, KeyError, TypeError, AttributeError):
        raise XiyoloError(f"{file} is damaged. Restore it, or delete it to split anew.") from None
    return dict(document["images"])
