"""The genomes that a search may choose from, and their numbering as genes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, islice, product
from typing import Any

import numpy as np

from xiyolo_estimator.errors import UsageError
from xiyolo_search.networks.genome import (
    GATES,
    KERNELS,
    RATIOS,
    STAGES,
    Genome,
    StageGenes,
    format_genome,
    parse_genome,
)
from xiyolo_search.networks.size import Size
from xiyolo_search.networks.strides import STRIDE_SETS
from xiyolo_search.search.problem import Gene, Population
from xiyolo_search.search.scaling import SCALE_STEPS, scaled_at_its_size, scaled_size, scaled_width

SPACE_KINDS = ("shape", "full", "paper")
DEFAULT_KIND = "shape"
UNIT_GENES = ("r", "k", "t")

_WIDTH_SHARES = {"shape": (0.5, 0.75, 1.0), "full": (0.375, 0.5, 0.75, 1.0), "paper": (1.0,)}
_SIZE_SHARES = (0.625, 0.75, 0.875, 1.0)
# The head goes with the PAN that feeds it.
_PREFIXES = {"backbone": ("stem", "backbone"), "fpn": ("fpn",), "pan": ("pan", "head")}
# With no unit a backbone stage loses its whole block, which weight sharing bears badly. That is
# worth the risk only in the first stage, whose maps are the largest.
_KEEP_A_UNIT = ("backbone2", "backbone3", "backbone4")


@dataclass(frozen=True)
class Space:
    """The subnets of `base`.

    shape: every depth, width and input size up to `base`'s, with its kind of unit.
    paper: each stage's (r, k, t) alone.
    full: both, and units with no gate.
    """

    base: Genome
    kind: str = "full"

    def __post_init__(self) -> None:
        if self.kind not in SPACE_KINDS:
            raise UsageError(f"The space is one of {', '.join(SPACE_KINDS)}, not {self.kind!r}.")

    @cached_property
    def choices(self) -> dict[str, Sequence[Any]]:
        """Each gene's values, cheapest first, by names such as `size` and `fpn1.width`."""
        base, shares = self.base, _WIDTH_SHARES[self.kind]

        def widths(most: int) -> list[int]:
            return sorted({scaled_width(most, share) for share in shares})

        extents: dict[str, Sequence[Any]] = {
            "stem_width": widths(base.stem_width),
            "head_width": widths(base.head_width),
            "head_repeats": range(1, base.head_repeats + 1),
            "size": sorted({scaled_size(base.size, share) for share in _SIZE_SHARES}),
        }
        units: dict[str, Sequence[Any]] = {}
        every_unit = RATIOS, KERNELS, GATES[1:] if self.kind == "paper" else GATES
        for name, stage in zip(STAGES, base.stages, strict=True):
            built = name in base.built_stages
            fewest = min(int(name in _KEEP_A_UNIT), stage.repeats) if built else stage.repeats
            extents[f"{name}.repeats"] = range(fewest, stage.repeats + 1)
            extents[f"{name}.width"] = widths(stage.width) if built else [stage.width]
            for gene, values in zip(UNIT_GENES, every_unit, strict=True):
                varies = built and self.kind != "shape"
                units[f"{name}.{gene}"] = values if varies else [getattr(stage, gene)]
        if self.kind == "paper":
            extents = {name: values[-1:] for name, values in extents.items()}
        return extents | units

    @cached_property
    def column(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.choices)}

    @property
    def genes(self) -> list[Gene]:
        return [Gene(len(values), ordered=True) for values in self.choices.values()]

    @cached_property
    def shared_genes(self) -> list[str]:
        """Those that belong to no one stage, such as the input size."""
        owned = tuple(prefix for prefixes in _PREFIXES.values() for prefix in prefixes)
        return [name for name in self.choices if not name.startswith(owned)]

    @property
    def stages(self) -> dict[str, list[int]]:
        """The genes that have a choice. Any stage may trade itself for the shared ones."""
        free = {name: i for name, i in self.column.items() if len(self.choices[name]) > 1}
        stages = {
            stage: [i for name, i in free.items() if name.startswith((*own, *self.shared_genes))]
            for stage, own in _PREFIXES.items()
        }
        return {stage: genes for stage, genes in stages.items() if genes}

    def genome(self, candidate: Sequence[int]) -> Genome:
        values = {name: self.choices[name][candidate[i]] for name, i in self.column.items()}
        stages = tuple(
            StageGenes(*(values[f"{name}.{gene}"] for gene in StageGenes._fields))
            for name in STAGES
        )
        whole = {name: value for name, value in values.items() if "." not in name}
        return replace(self.base, stages=stages, **whole)

    def canonical(self, population: Population) -> Population:
        """One spelling for each network: (r, k, t) mean nothing in a stage with no units."""
        population = population.copy()
        for name in STAGES:
            empty = self.repeats(population, name) == 0
            population[np.ix_(empty, [self.column[f"{name}.{gene}"] for gene in UNIT_GENES])] = 0
        return population

    def repeats(self, population: Population, stage: str) -> Population:
        gene = f"{stage}.repeats"
        return np.array(self.choices[gene])[population[:, self.column[gene]]]

    def largest(self) -> Genome:
        return self.genome([gene.choices - 1 for gene in self.genes])

    def smallest(self) -> Genome:
        return self.genome([0] * len(self.genes))

    def sample(self, rng: np.random.Generator) -> Genome:
        return self.genome(rng.integers([gene.choices for gene in self.genes]).tolist())

    def to_json(self) -> dict[str, str]:
        return {"kind": self.kind, "base": format_genome(self.base)}

    @classmethod
    def from_json(cls, document: dict[str, str]) -> "Space":
        return cls(parse_genome(document["base"]), document["kind"])


def nano_skeleton(size: Size, classes: int) -> Genome:
    """The depths and widths of YOLOv8n, with the paper's blocks."""
    stages = _stages((32, 64, 128, 256, 128, 64, 128, 256), 0.5, 3, "lite")
    return Genome(stages, stem_width=16, head_width=64, size=size, classes=classes)


def plain_skeleton(size: Size, classes: int) -> Genome:
    """Residual 3x3 convs at full width, which write the fewest activations for their work."""
    stages = _stages((32, 64, 96, 128, 96, 64, 96, 128), 1.0, 3, "none")
    return Genome(stages, 16, 64, size, classes, head_repeats=1, block="plain")


def _stages(widths: Sequence[int], r: float, k: int, t: str) -> tuple[StageGenes, ...]:
    """At YOLOv8n's depths."""
    repeats = (1, 2, 2, 1, 1, 1, 1, 1)
    return tuple(StageGenes(*extent, r, k, t) for extent in zip(repeats, widths, strict=True))


def random_genomes(count: int, size: Size, classes: int, seed: int = 0) -> list[Genome]:
    """Genomes of every kind and scale that a search at `size` may meet, to calibrate on."""
    rng = np.random.default_rng(seed)
    nano, plain = nano_skeleton(size, classes), plain_skeleton(size, classes)
    genomes = []
    for steps, kind in islice(cycle(product(SCALE_STEPS.values(), SPACE_KINDS)), count):
        strides = STRIDE_SETS[rng.integers(len(STRIDE_SETS))]
        base = replace(plain, strides=strides) if kind == "shape" else nano
        genomes.append(Space(scaled_at_its_size(base, steps), kind).sample(rng))
    return genomes
