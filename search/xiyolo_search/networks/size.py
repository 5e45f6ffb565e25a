"""A network's input size, and how people write it."""

import re
from typing import NamedTuple

from xiyolo_estimator.errors import UsageError

STEP_PX = 32  # the stride of the coarsest map
USUAL_SIDE_PX = 640
MAX_SIDE_PX = 4096


class Size(NamedTuple):
    """Pixels, height first as in arrays. Text is WIDTHxHEIGHT, as cameras are described."""

    height: int
    width: int

    def __str__(self) -> str:
        return str(self.width) if self.width == self.height else f"{self.width}x{self.height}"


SizeLike = int | str | tuple[int, int]


def parse_size(size: SizeLike) -> Size:
    """The size meant by `416`, `"416"`, `"640x512"` (width first) or `(height, width)`."""
    text = str(Size(*size) if isinstance(size, tuple) else size)
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:[xX\u00d7]\s*(\d{1,9})\s*)?", text)
    if not match:
        raise UsageError(f"{text!r} is not an input size. Write 416, or WIDTHxHEIGHT as 640x512.")
    parsed = Size(height=int(match[2] or match[1]), width=int(match[1]))
    step = STEP_PX
    nearest = Size(*(min(max(round(side / step), 1) * step, MAX_SIDE_PX) for side in parsed))
    if parsed != nearest:
        raise UsageError(
            f"Each side of the input must be a multiple of {step}, from {step} to {MAX_SIDE_PX}, "
            f"which {parsed} is not. The nearest size is {nearest}."
        )
    return parsed
