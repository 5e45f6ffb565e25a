"""The estimator's features for a whole population at once, from tables of parts filled on demand.

Features add up over ops. A network is a frame for each stage, which depends on a few widths, plus
that stage's units, which depend on nothing outside it. There are few of either to work out.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from xiyolo_estimator.arrays import Floats
from xiyolo_estimator.features import features_of
from xiyolo_estimator.op_table import Op, OpTable
from xiyolo_search.networks.architecture import Architecture, build_graph
from xiyolo_search.networks.genome import STAGES
from xiyolo_search.networks.op_table import op_table_of_graph
from xiyolo_search.search.problem import Population
from xiyolo_search.search.space import UNIT_GENES, Space

_FEEDERS = {
    "backbone1": ["stem_width"],
    "backbone2": ["backbone1.width"],
    "backbone3": ["backbone2.width"],
    "backbone4": ["backbone3.width"],
    "fpn1": ["backbone4.width", "backbone3.width"],
    "fpn2": ["fpn1.width", "backbone2.width"],
    "pan1": ["fpn2.width", "fpn1.width"],
    "pan2": ["pan1.width", "backbone4.width"],
}
_FRAME_GENES = {
    "stem": ["stem_width"],
    **{stage: [f"{stage}.repeats", f"{stage}.width", *_FEEDERS[stage]] for stage in STAGES},
    "head": ["head_width", "head_repeats", "fpn2.width", "pan1.width", "pan2.width"],
    "decode": [],
}


def table_of(architecture: Architecture) -> OpTable:
    return op_table_of_graph(build_graph(architecture))


class _Part:
    """The features of one part, for each combination of the genes that it depends on."""

    def __init__(self, space: Space, genes: list[str], feature_count: int) -> None:
        genes = [*space.shared_genes, *genes]
        self._columns = [space.column[gene] for gene in genes]
        self._shape = [len(space.choices[gene]) for gene in genes]
        self.features = np.zeros((np.prod(self._shape), feature_count))
        self.known = np.zeros(len(self.features), bool)

    def keys(self, population: Population) -> Population:
        return np.ravel_multi_index(tuple(population[:, self._columns].T), self._shape)

    def store(self, key: int, features: Floats) -> None:
        self.features[key], self.known[key] = features, True


class SpaceFeatures:
    def __init__(self, space: Space) -> None:
        self._space = space
        self._feature_count = count = len(features_of(table_of(space.base)))
        self._unit_columns = [space.column[f"{s}.{gene}"] for s in STAGES for gene in UNIT_GENES]
        # A frame includes the cheapest units; a unit is what another kind adds to one of those.
        self._frames = {name: _Part(space, genes, count) for name, genes in _FRAME_GENES.items()}
        self._units = {
            stage: _Part(space, [f"{stage}.{gene}" for gene in ("width", *UNIT_GENES)], count)
            for stage in STAGES
        }

    def __call__(self, population: Population) -> Floats:
        self._learn_frames(population)
        self._learn_units(population)
        total = np.zeros((len(population), self._feature_count))
        for part in self._frames.values():
            total += part.features[part.keys(population)]
        for stage, part in self._units.items():
            repeats = self._space.repeats(population, stage)
            total += repeats[:, None] * part.features[part.keys(population)]
        return total

    def _learn_frames(self, population: Population) -> None:
        for row, wanted in _unknown(self._frames, population):
            ops = self._ops_by_stage(self._with_cheapest_units(row))
            for name, key in wanted.items():
                self._frames[name].store(key, _features(ops[name]))

    def _learn_units(self, population: Population) -> None:
        for row, wanted in _unknown(self._units, population):
            deepest = row.copy()
            for stage in STAGES:
                deepest[self._space.column[f"{stage}.repeats"]] = -1
            ops = self._ops_by_stage(deepest)
            plain_ops = self._ops_by_stage(self._with_cheapest_units(deepest))
            for stage, key in wanted.items():
                extra = _features(ops[stage]) - _features(plain_ops[stage])
                repeats = self._space.choices[f"{stage}.repeats"][-1]
                self._units[stage].store(key, extra / max(repeats, 1))

    def _with_cheapest_units(self, row: Population) -> Population:
        plain = row.copy()
        plain[self._unit_columns] = 0
        return plain

    def _ops_by_stage(self, row: Population) -> dict[str, list[Op]]:
        by_stage = defaultdict(list)
        for op in table_of(self._space.genome(row.tolist())).ops:
            by_stage[op.stage].append(op)
        return by_stage


def _unknown(
    parts: dict[str, _Part], population: Population
) -> Iterator[tuple[Population, dict[str, int]]]:
    """Each candidate that has parts still unknown when its turn comes, with their keys."""
    keys = {name: part.keys(population) for name, part in parts.items()}
    known = np.all([part.known[keys[name]] for name, part in parts.items()], axis=0)
    for row in np.flatnonzero(~known):
        wanted = {name: k[row] for name, k in keys.items() if not parts[name].known[k[row]]}
        if wanted:
            yield population[row], wanted


def _features(ops: list[Op]) -> Floats:
    return features_of(OpTable(tuple(ops), None))
