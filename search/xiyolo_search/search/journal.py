"""Results kept on disk as they come, so that a long job resumes, on this machine or another."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.files import write_atomically

FORMAT_VERSION = 1


class Paused(Exception):
    """The job cannot go on here or now. All that it did is on disk; the message says what next."""


def fingerprint(*parts: Any) -> str:
    """A short name for values whose `repr` says all about them."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Journal:
    folder: Path

    def section(self, name: str, *depends_on: Any) -> "Journal":
        """Entries that hold only while `depends_on` stays the same."""
        return Journal(self.folder / f"{name}-{fingerprint(*depends_on)}")

    def remember(self, name: str, work: Callable[[], Any]) -> Any:
        """What `work` gives, as JSON reads it back. It runs only if there is no whole entry."""
        path = self.folder / f"{name}.json"
        try:
            entry = json.loads(path.read_bytes())
            newer, value = entry["version"] > FORMAT_VERSION, entry["value"]
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            pass
        else:
            if newer:
                raise XiyoloError(f"{path} was written by a newer XiYOLO. Upgrade XiYOLO.")
            return value
        text = json.dumps({"version": FORMAT_VERSION, "value": work()})
        write_atomically(path, text)
        return json.loads(text)["value"]
