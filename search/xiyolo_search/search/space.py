"""The genomes that a search may choose from, and their numbering as genes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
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
from xiyolo_search.search.problem import Gene, Population
from xiyolo_search.search.scaling import SCALE_STEPS, scaled, scaled_size, scaled_width

SPACE_KINDS = ("full", "paper")
UNIT_GENES = ("r", "k", "t")

_WIDTH_SHARES = (0.375, 0.5, 0.75, 1.0)
_SIZE_SHARES = (0.625, 0.75, 0.875, 1.0)
_WHOLE_NETWORK_GENES = ("stem_width", "head_width", "head_repeats", "size")
# With no unit a backbone stage loses its whole block, which weight sharing bears badly. That is
# worth the risk only in the first stage, whose maps are the largest.
_KEEP_A_UNIT = ("backbone2", "backbone3", "backbone4")


@dataclass(frozen=True)
class Space:
    """The subnets of `base`. The paper's space varies only each stage's (r, k, t).

    The full space adds units with no gate, and every depth, width and input size up to `base`'s.
    """

    base: Genome
    kind: str = "full"

    def __post_init__(self) -> None:
        if self.kind not in SPACE_KINDS:
            raise UsageError(f"The space is {' or '.join(SPACE_KINDS)}, not {self.kind!r}.")

    @cached_property
    def choices(self) -> dict[str, Sequence[Any]]:
        """Each gene's values, cheapest first, by names such as `size` and `fpn1.width`."""
        base = self.base
        units = {"r": RATIOS, "k": KERNELS, "t": GATES if self.kind == "full" else GATES[1:]}
        extents: dict[str, Sequence[Any]] = {
            "stem_width": _widths(base.stem_width),
            "head_width": _widths(base.head_width),
            "head_repeats": range(1, base.head_repeats + 1),
            "size": sorted({scaled_size(base.size, share) for share in _SIZE_SHARES}),
        }
        for name, stage in zip(STAGES, base.stages, strict=True):
            fewest = min(int(name in _KEEP_A_UNIT), stage.repeats)
            extents[f"{name}.repeats"] = range(fewest, stage.repeats + 1)
            extents[f"{name}.width"] = _widths(stage.width)
        if self.kind == "paper":
            extents = {name: values[-1:] for name, values in extents.items()}
        return extents | {f"{name}.{gene}": units[gene] for name in STAGES for gene in UNIT_GENES}

    @cached_property
    def column(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.choices)}

    @property
    def genes(self) -> list[Gene]:
        return [Gene(len(values), ordered=True) for values in self.choices.values()]

    @property
    def stages(self) -> dict[str, list[int]]:
        """The head goes with the PAN that feeds it. Any stage may trade itself for input size."""
        prefixes = {"backbone": ("stem", "backbone"), "fpn": ("fpn",), "pan": ("pan", "head")}
        return {
            stage: [i for name, i in self.column.items() if name.startswith((*own, "size"))]
            for stage, own in prefixes.items()
        }

    def genome(self, candidate: Sequence[int]) -> Genome:
        values = {name: self.choices[name][candidate[i]] for name, i in self.column.items()}
        stages = tuple(
            StageGenes(*(values[f"{name}.{gene}"] for gene in StageGenes._fields))
            for name in STAGES
        )
        whole = {name: values[name] for name in _WHOLE_NETWORK_GENES}
        return Genome(stages, classes=self.base.classes, **whole)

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
    """The depths and widths of YOLOv8n, with XiResOFA units: a base that favours no data set."""
    repeats, widths = (1, 2, 2, 1, 1, 1, 1, 1), (32, 64, 128, 256, 128, 64, 128, 256)
    stages = tuple(
        StageGenes(*extent, 0.5, 3, "lite") for extent in zip(repeats, widths, strict=True)
    )
    return Genome(stages, stem_width=16, head_width=64, size=size, classes=classes)


def random_genomes(count: int, size: Size, classes: int, seed: int = 0) -> list[Genome]:
    """Genomes of every kind and scale that a search at `size` may meet, to calibrate on."""
    rng = np.random.default_rng(seed)
    nano = nano_skeleton(size, classes)
    spaces = [
        Space(replace(scaled(nano, steps), size=size), kind)
        for steps in SCALE_STEPS.values()
        for kind in ("full", "full", "paper")
    ]
    return [spaces[index % len(spaces)].sample(rng) for index in range(count)]


def _widths(most: int) -> list[int]:
    return sorted({scaled_width(most, share) for share in _WIDTH_SHARES})
