"""Receives files from the host. It is sent as `python3 -c`, so it imports none of the agent.

The host sends a line of {path: [sha256, bytes]}. This answers with the paths whose copies differ,
reads their contents in that order, and answers again when they are stored.
"""

import hashlib
import json
import os
import signal
import sys
from pathlib import Path
from typing import Any, Callable, Set

KEPT_MODEL_BYTES = 2 * 10**9
PIECE_BYTES = 1 << 16
SILENCE_S = 10  # by then the host has given up


def home_folder() -> Path:
    if "XIYOLO_HOME" in os.environ:
        return Path(os.environ["XIYOLO_HOME"]).absolute()
    # A VOXL's root partition is small; /data is where it has room.
    if os.path.isdir("/etc/modalai") and os.access("/data", os.W_OK):
        return Path("/data/xiyolo")
    return Path.home() / ".cache" / "xiyolo"


def differs(path: Path, sha256: str) -> bool:
    return not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != sha256


def from_host(read: Callable[[int], bytes], size: int) -> bytes:
    """A silent link never closes, so an alarm ends this process."""
    signal.alarm(SILENCE_S)
    received = read(size)
    signal.alarm(0)
    return received


def store(path: Path, sha256: str, size: int) -> None:
    content = bytearray()
    for start in range(0, size, PIECE_BYTES):
        content += from_host(sys.stdin.buffer.read, min(PIECE_BYTES, size - start))
        answer("ping")  # so that the host can tell a slow link from a dead one
    if hashlib.sha256(content).hexdigest() != sha256:
        sys.exit("The upload was cut short.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        if partial.exists():
            partial.unlink()


def forget_old_models(home: Path, wanted: Set[Path]) -> None:
    """Uploaded models are copies named by their hash, so the oldest can always go."""
    kept_bytes = 0
    copies = (home / "models").glob("[0-9a-f]" * 64 + ".tflite")
    for path in sorted(copies, key=os.path.getmtime, reverse=True):
        kept_bytes += path.stat().st_size
        if kept_bytes > KEPT_MODEL_BYTES and path not in wanted:
            path.unlink()


def answer(record_type: str, **values: Any) -> None:
    # The first newline ends whatever a login script has printed.
    print("\n" + json.dumps(dict(values, type=record_type)), flush=True)


def main() -> None:
    home = home_folder()
    manifest = json.loads(from_host(sys.stdin.buffer.readline, -1))
    try:
        missing = [name for name, (sha256, _) in manifest.items() if differs(home / name, sha256)]
        answer("missing", paths=missing, home=str(home))
        for name in missing:
            store(home / name, *manifest[name])
        forget_old_models(home, {home / name for name in manifest})
        answer("stored")
    except OSError as error:
        message = f"Cannot write in {home} on the device: {error.strerror}."
        answer("error", kind="device", message=f"{message} Make room, or set XIYOLO_HOME there.")


if __name__ == "__main__":
    main()
