"""The strides at which a head may predict, and those that a data set's boxes call for."""

import numpy as np

USUAL_STRIDES = (8, 16, 32)
STRIDE_SETS = ((4,), (4, 16), (4, 16, 32), (8,), (8, 16), USUAL_STRIDES)
FINEST_MAP = 8
"""A head at stride 4 reads the map at stride 8, and predicts 2x2 points for each of its cells."""
BINS = 16
"""A box's side lies from 0 to BINS - 1 strides from its point."""

_SMALL_PX, _SMALL_SHARE = 16, 0.25
_SHARE_REACHED = 0.995
_ROOM = 1.25


def reach_px(strides: tuple[int, ...]) -> int:
    """The longest side that a box can have."""
    return 2 * (BINS - 1) * strides[-1]


def strides_for(sides_px: np.ndarray) -> tuple[int, ...]:
    """The fewest levels that serve boxes of these (width, height), in the input's pixels."""
    has_small = np.quantile(np.sqrt(sides_px.prod(axis=1)), _SMALL_SHARE) < _SMALL_PX
    return reaching((4,) if has_small else (8,), longest_px(sides_px))


def longest_px(sides_px: np.ndarray) -> float:
    """The longest side, but for a few outliers."""
    return float(np.quantile(sides_px.max(axis=1), _SHARE_REACHED))


def reaching(strides: tuple[int, ...], side_px: float) -> tuple[int, ...]:
    """`strides`, with coarser ones added until a box so long fits with room, or none is left."""
    grown = [each for each in STRIDE_SETS if each[: len(strides)] == strides]
    return next((each for each in grown if side_px * _ROOM <= reach_px(each)), grown[-1])


def after_enlarging(strides: tuple[int, ...], factor: float) -> tuple[int, ...]:
    """The strides that still hold every box that `strides` held with room."""
    return reaching(strides, factor * reach_px(strides) / _ROOM**2)
