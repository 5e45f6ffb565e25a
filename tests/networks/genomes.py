"""Small genomes that do not change when the built-in ones do."""

from xiyolo_search.networks.genome import GATES, KERNELS, RATIOS, STAGES, Genome, StageGenes
from xiyolo_search.networks.size import Size
from xiyolo_search.networks.strides import STRIDE_SETS

GENES = StageGenes(repeats=1, width=16, r=0.5, k=3, t="lite")


def uniform_genome(**genes):
    return Genome((GENES._replace(**genes),) * len(STAGES), 8, 16, Size(64, 96), classes=3)


def random_genome(random):
    """At most 2 repeats and 32 channels anywhere."""

    def pick(choices):
        return choices[random.integers(len(choices))]

    widths = (8, 16, 24, 32)
    stages = tuple(
        StageGenes(pick((0, 1, 2)), pick(widths), pick(RATIOS), pick(KERNELS), pick(GATES))
        for _ in STAGES
    )
    size = Size(pick((32, 64)), pick((64, 96)))
    whole = pick((1, 2)), pick(("split", "plain")), pick(STRIDE_SETS)
    return Genome(stages, pick(widths), pick(widths), size, 3, *whole)
