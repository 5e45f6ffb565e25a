"""One run at a time: a second would add its power to the first's."""

import fcntl
import os
import time
from contextlib import contextmanager
from typing import Iterator

from xiyolo_agent.errors import AgentError

PATIENCE_S = 2.0  # enough for a run that has just been stopped to let go


@contextmanager
def device_lock() -> Iterator[None]:
    """The kernel drops the lock with its process, so a crash never leaves one behind."""
    path = os.environ.get("XIYOLO_LOCK_FILE", "/tmp/xiyolo-agent.lock")
    # In /tmp the kernel refuses O_CREAT on another user's file, even for reading.
    create = 0 if os.path.lexists(path) else os.O_CREAT
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | create, 0o644)
    try:
        deadline_s = time.monotonic() + PATIENCE_S
        while not _try_lock(descriptor):
            if time.monotonic() > deadline_s:
                raise AgentError(
                    "Another run is using this device. Wait for it to end, or stop it."
                )
            time.sleep(0.1)
        yield
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
