"""How a fit tells of the results that it does not use."""

from collections.abc import Sequence

_MOST_NAMED = 5


def left_out_warning(models: Sequence[str], reason: str) -> str:
    others = len(models) - _MOST_NAMED
    named = ", ".join(models[:_MOST_NAMED]) + f" and {others} more" * (others > 0)
    return f"Left out: {named}. {reason}"
