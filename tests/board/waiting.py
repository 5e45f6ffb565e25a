import time
from threading import Thread


def wait_for(condition, seconds=60):
    deadline_s = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.05)


def once(condition, action):
    """Act in the background as soon as the condition holds."""

    def watch():
        wait_for(condition, 300)
        action()

    Thread(target=watch, daemon=True).start()
