"""When each frame of a paced block arrives."""

import random
from typing import List, Tuple

# Sensors poll at 5, 10 or 50 Hz. A pace in step with that is always seen at one phase,
# which gives a wrong answer that looks precise.
POLL_HZ = 10.0
LONGEST_PATTERN_FRAMES = 4
LOCK_TOLERANCE = 0.03


def can_lock(fps: float) -> bool:
    """Whether polls fall on only a few phases of the frame period."""
    frames_a_poll = fps / POLL_HZ
    patterns = [frames_a_poll * polls for polls in range(1, LONGEST_PATTERN_FRAMES + 1)]
    patterns.append(1 / frames_a_poll)
    return any(round(n) > 0 and abs(n - round(n)) < LOCK_TOLERANCE for n in patterns)


def paced_block(seconds: float, fps: float, rng: random.Random) -> Tuple[float, List[float]]:
    """A length of whole frame periods near `seconds`, and each frame's offset in it."""
    frames = max(1, round(seconds * fps))
    if not can_lock(fps):
        return frames / fps, [frame / fps for frame in range(frames)]
    # The last frame keeps its place, so that the block ends on time.
    offsets_s = [(frame + rng.random()) / fps for frame in range(frames - 1)]
    return frames / fps, [*offsets_s, (frames - 1) / fps]
