"""A network small enough to train in a test."""

from xiyolo_search.networks.genome import Genome, StageGenes
from xiyolo_search.networks.size import Size

TINY = Genome(
    stages=tuple(
        StageGenes(repeats, width, 0.5, 3, "lite")
        for repeats, width in zip((0, 1, 1, 0, 0, 0, 0, 0), (16, *[32] * 7), strict=True)
    ),
    stem_width=8,
    head_width=16,
    head_repeats=1,
    size=Size(64, 96),
    classes=3,
)
