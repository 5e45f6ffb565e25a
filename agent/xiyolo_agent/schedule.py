"""When the model runs and when the board rests.

    | lead idle | load | idle | load | idle | ... | load | tail idle |

Short alternating blocks let the analysis take out drift in the idle power. Their lengths are
jittered, so that they cannot lock to the sensor's polling or to a periodic job on the board.
"""

import random
from typing import Iterator, Tuple

LEAD_IDLE_S = 2.0
TAIL_IDLE_S = 2.0
DEFAULT_BLOCK_S = 2.5
_JITTER = 0.3


def cycles(block_s: float, seed: int) -> Iterator[Tuple[float, float]]:
    """Endless pairs of (load_s, idle_s), each within 30% of `block_s`."""
    generator = random.Random(seed)
    shortest_s, longest_s = block_s * (1 - _JITTER), block_s * (1 + _JITTER)
    while True:
        yield generator.uniform(shortest_s, longest_s), generator.uniform(shortest_s, longest_s)
