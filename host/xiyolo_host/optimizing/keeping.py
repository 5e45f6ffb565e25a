"""Writing a result where an earlier, different one may lie."""

from collections.abc import Callable
from itertools import count
from pathlib import Path

from xiyolo_estimator.files import write_atomically


def write_keeping_earlier(path: Path, content: str, say: Callable[[str], None]) -> None:
    """A file with other content is first renamed, `winner.toml` to `winner.1.toml` and so on."""
    if path.exists() and path.read_bytes() != content.encode():
        names = (path.with_suffix(f".{number}{path.suffix}") for number in count(1))
        kept = path.rename(next(name for name in names if not name.exists()))
        say(f"Kept the earlier {path} as {kept.name}.")
    write_atomically(path, content)
