"""Measures of scatter that rare values do not move."""

import numpy as np

from xiyolo_estimator.arrays import Floats, Mask


def usual_rms(values: Floats, is_wanted: Mask) -> float:
    """The RMS in a typical stretch of wanted values: it shows what recurs, not what is rare."""
    stretch = np.cumsum(~is_wanted)[is_wanted]
    sizes, squares = np.bincount(stretch), np.bincount(stretch, values[is_wanted] ** 2)
    return float(np.sqrt(middle(squares[sizes > 0] / sizes[sizes > 0])))


def spread(values: Floats) -> float:
    """A standard deviation that outliers do not move."""
    return 1.4826 * middle(np.abs(values - middle(values)))


def middle(values: Floats) -> float:
    """The upper median, at a tenth of what `np.median` costs on short traces."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])
