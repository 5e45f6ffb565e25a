"""When a live measurement looks at its data again, and when it has enough."""

from xiyolo_host.results import Result

_FEWEST_BLOCKS = 6


def should_refit(blocks_done: int, blocks_at_last_fit: int) -> bool:
    """Looks are spaced out, as each is a chance to stop on an interval that is narrow by luck."""
    return blocks_done >= max(_FEWEST_BLOCKS, 1.2 * blocks_at_last_fit)


def half_width_percent(result: Result) -> float | None:
    """Half the interval of net energy, as a share of it."""
    if result.net_mj is None or result.net_mj_high is None:
        return None
    return 100 * (result.net_mj_high - result.net_mj) / abs(result.net_mj)


def meets_tolerance(result: Result, tolerance_percent: float) -> bool:
    half_width = half_width_percent(result)
    return half_width is not None and half_width <= tolerance_percent
