"""The strides at which a head may predict, and those that a data set's boxes call for."""

import numpy as np

USUAL_STRIDES = (8, 16, 32)
STRIDE_SETS = ((4,), (4, 16), (4, 16, 32), (8,), (8, 16), USUAL_STRIDES)
FINEST_MAP = 8
"""A head at stride 4 reads the map at stride 8, and predicts 2x2 points for each of its cells."""
BINS = 16
"""A box's side lies from 0 to BINS - 1 strides from its point."""

_SMALL_PX, _SMALL_SHARE = 16, 0.25
_REACH_USED, _SHARE_REACHED = 0.8, 0.995


def reach_px(strides: tuple[int, ...]) -> int:
    """The longest side that a box can have."""
    return 2 * (BINS - 1) * strides[-1]


def strides_for(sides_px: np.ndarray) -> tuple[int, ...]:
    """The fewest levels that serve boxes of these (width, height), in the input's pixels."""
    has_small = np.quantile(np.sqrt(sides_px.prod(axis=1)), _SMALL_SHARE) < _SMALL_PX
    longest_px = np.quantile(sides_px.max(axis=1), _SHARE_REACHED)
    fitting = [strides for strides in STRIDE_SETS if (strides[0] < FINEST_MAP) == has_small]
    return next((s for s in fitting if longest_px <= _REACH_USED * reach_px(s)), fitting[-1])
