"""Features of an op table: sums of costs by kind of op, so they add up over a network's stages."""

from collections import Counter
from itertools import chain, product
from math import prod

import numpy as np

from xiyolo_estimator.arrays import Floats, Indices
from xiyolo_estimator.op_table import NETWORK_INPUT, Op, OpTable

KINDS = (
    "conv 1x1",
    "conv 3x3",
    "conv larger",
    "conv strided",
    "conv depthwise",
    "matmul",
    "pooling",
    "activation",
    "element-wise",
    "data movement",
    "softmax",
)
COSTS = ("macs", "elements", "weights", "count", "reduction", "padding to 16", "padding to 64")
STATES = ("needed", "constant", "merged", "dead")
"""Runtimes prune these from the last backwards, and differ in how far they go. A merged op
repeats an earlier one, or is an activation that fuses with the element-wise op before it."""
SHAPE = (len(STATES), len(KINDS), len(COSTS))
"""A network's features are an array of this shape, flattened."""

_SLOTS = {pair: slot for slot, pair in enumerate(product(STATES, KINDS))}
_KIND_OF_NAME = {
    name: kind
    for kind, names in {
        "matmul": "matmul",
        "pooling": "maxpool avgpool mean",
        "activation": "silu sigmoid relu relu6 prelu leaky_relu hard_swish tanh gelu elu",
        "element-wise": "add sub mul div maximum minimum",
        "softmax": "softmax",
    }.items()
    for name in names.split()
}


def features_of(table: OpTable) -> Floats:
    slots, costs = _slots_and_costs(table)
    features = np.zeros((len(STATES) * len(KINDS), len(COSTS)))
    np.add.at(features, slots, costs)
    return features.ravel()


def op_features(table: OpTable) -> Floats:
    """One row an op. The rows add up to `features_of`."""
    slots, costs = _slots_and_costs(table)
    features = np.zeros((len(slots), len(STATES) * len(KINDS), len(COSTS)))
    features[np.arange(len(slots)), slots] = costs
    return features.reshape(-1, prod(SHAPE))


def kind_of(op: Op) -> str:
    """One of `KINDS`. An op of unknown name is told by its MACs; with none, it only moves data."""
    if op.op in _KIND_OF_NAME:
        return _KIND_OF_NAME[op.op]
    if not op.macs:
        return "data movement"
    if not op.kernel:
        return "matmul"
    if op.groups > 1 and op.groups == op.in_channels:
        return "conv depthwise"
    if op.stride > 1:
        return "conv strided"
    return "conv 1x1" if op.kernel <= 1 else "conv 3x3" if op.kernel <= 3 else "conv larger"


def _slots_and_costs(table: OpTable) -> tuple[Indices, Floats]:
    kinds = [kind_of(op) for op in table.ops]
    slots = [_SLOTS[pair] for pair in zip(_states(table, kinds), kinds, strict=True)]
    costs = np.fromiter(chain.from_iterable(map(_costs, table.ops, kinds)), float)
    return np.array(slots, np.intp), costs.reshape(-1, len(COSTS))


def _costs(op: Op, kind: str) -> tuple[float, ...]:
    out_elements = prod(op.out_shape)
    # Pooling walks its windows as a depthwise convolution does.
    macs = out_elements * op.kernel**2 if kind == "pooling" else op.macs
    costs = macs, op.in_elements + out_elements, op.weights, 1
    width = op.out_shape[1] if len(op.out_shape) > 1 else 0
    if not kind.startswith("conv") or kind == "conv depthwise" or not (width and op.weights):
        return *costs, 0, 0, 0
    # A dense convolution is a matrix product. The length of its reduction is work that cannot
    # be spread over cores, and hardware rounds that length and the width up to whole tiles.
    reduction = op.weights / width
    padded = [-reduction // tile * (-width // tile) * tile**2 for tile in (16, 64)]
    return *costs, reduction, *(op.macs * (weights / op.weights - 1) for weights in padded)


def _states(table: OpTable, kinds: list[str]) -> list[str]:
    producers = [op.producers for op in table.ops if op.producers is not None]
    if table.outputs is None or len(producers) < len(table.ops):
        return ["needed"] * len(table.ops)
    readers = Counter(table.outputs)
    for row in reversed(range(len(producers))):
        if row in readers:
            readers.update(producers[row])
    fusing = {
        (row,) for row, kind in enumerate(kinds) if (kind, readers[row]) == ("element-wise", 1)
    }
    states, varying, seen = [], {NETWORK_INPUT}, set()
    for row, (op, kind) in enumerate(zip(table.ops, kinds, strict=True)):
        if row not in readers:
            states.append("dead")
        elif varying.isdisjoint(producers[row]):
            states.append("constant")
        else:
            varying.add(row)
            merged = op in seen or (kind == "activation" and op.producers in fusing)
            states.append("merged" if merged else "needed")
            # Other kinds can look alike and still differ, in their weights or offsets.
            if kind in ("activation", "pooling"):
                seen.add(op)
    return states
