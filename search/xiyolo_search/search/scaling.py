"""Compound scaling: depth, width and input size grow together, by one number."""

from dataclasses import replace

from xiyolo_search.networks.genome import REPEATS, WIDTHS, Genome
from xiyolo_search.networks.size import MAX_SIDE_PX, STEP_PX, Size
from xiyolo_search.networks.strides import after_enlarging

# One step about doubles the energy, as a step from n to s or from s to m does for YOLO.
_DEPTH_A_STEP, _WIDTH_A_STEP, _SIZE_A_STEP = 1.25, 1.5, 1.1
SCALE_STEPS = {"n": 0, "s": 1, "m": 2}


def scaled(genome: Genome, steps: float) -> Genome:
    """`genome` grown by `steps`, or shrunk if negative."""
    factor = _SIZE_A_STEP**steps
    size, strides = scaled_size(genome.size, factor), after_enlarging(genome.strides, factor)
    return replace(scaled_at_its_size(genome, steps), size=size, strides=strides)


def scaled_at_its_size(genome: Genome, steps: float) -> Genome:
    """Depth and width alone. No stage gains or loses its last unit."""
    depth, width = _DEPTH_A_STEP**steps, _WIDTH_A_STEP**steps
    stages = tuple(
        stage._replace(
            repeats=stage.repeats and _nearest(stage.repeats * depth, 1, REPEATS[-1]),
            width=scaled_width(stage.width, width),
        )
        for stage in genome.stages
    )
    return replace(
        genome,
        stages=stages,
        stem_width=scaled_width(genome.stem_width, width),
        head_width=scaled_width(genome.head_width, width),
    )


def family(genome: Genome) -> list[Genome]:
    """Every scale of `genome`, smallest first, from far below it to far above."""
    return list(dict.fromkeys(scaled(genome, steps / 20) for steps in range(-120, 121)))


def scaled_width(width: int, factor: float) -> int:
    return _nearest(width * factor, WIDTHS.step, WIDTHS[-1])


def scaled_size(size: Size, factor: float) -> Size:
    return Size(*(_nearest(side * factor, STEP_PX, MAX_SIDE_PX) for side in size))


def _nearest(value: float, step: int, most: int) -> int:
    return min(max(round(value / step) * step, step), most)
