"""The weights that training starts from: fresh ones, or those of an earlier run."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets.samples import class_key
from xiyolo_search.networks.graph import Op
from xiyolo_search.networks.strides import BINS
from xiyolo_search.networks.weights import Weights, weight_shapes

# Boxes start three strides wide. Even bins would make them fifteen, which matches no small object.
BIN_SLOPE = 0.5
OBJECT_SHARE = 0.01
LOGITS_GAIN = 0.1
_CLASS_BRANCH = "head.class"


def fresh_weights(convs: Mapping[str, Op], seed: int) -> Weights:
    """Kernels have rows of norm 1, so Muon's rate is the share by which a step moves them."""
    random = np.random.default_rng(seed)
    weights = {}
    for name, shape in weight_shapes(convs.values()).items():
        if name.endswith(".weight"):
            gain = LOGITS_GAIN if name.endswith("logits.weight") else 1
            value = random.standard_normal(shape, np.float32) * gain / math.prod(shape[1:]) ** 0.5
        elif name.endswith(".bias") and name.startswith(_CLASS_BRANCH):
            value = np.full(shape, math.log(OBJECT_SHARE / shape[0]))
        elif name.endswith(".bias"):
            value = np.tile(-BIN_SLOPE * np.arange(BINS), shape[0] // BINS)
        else:
            value = np.full(shape, name.endswith(("norm_scale", "norm_variance")))
        weights[name] = value.astype(np.float32)
    return weights


def inherit(
    fresh: Weights, class_names: Sequence[str], earlier: Weights, earlier_names: Sequence[str]
) -> Weights:
    """`earlier`'s weights. Classes are matched by name; a new class or level starts afresh."""
    earlier_row = {class_key(name): row for row, name in enumerate(earlier_names)}
    rows = [row for row, name in enumerate(class_names) if class_key(name) in earlier_row]
    earlier_rows = [earlier_row[class_key(class_names[row])] for row in rows]
    earlier_levels = set(map(_level, earlier))
    shared = [name for name in fresh if not _level(name) or _level(name) in earlier_levels]
    branch = [name for name in shared if name.startswith(_CLASS_BRANCH)]
    # A baseline's class branch widens with its classes, and then none of it carries over.
    keeps_branch = all(
        name in earlier and earlier[name].shape[1:] == fresh[name].shape[1:] for name in branch
    )
    weights = dict(fresh)
    for name in shared:
        shape = fresh[name].shape
        if name in branch and not keeps_branch:
            continue
        if name in branch and ".logits." in name:
            by_point = fresh[name].reshape(-1, len(class_names), *shape[1:]).copy()
            earlier_by_point = earlier[name].reshape(-1, len(earlier_names), *shape[1:])
            by_point[:, rows] = earlier_by_point[:, earlier_rows]
            weights[name] = by_point.reshape(shape)
        elif name in earlier and earlier[name].shape == shape:
            weights[name] = earlier[name]
        else:
            raise XiyoloError(
                f"The run to start from is another network: it has no {name} of shape "
                f"{shape}. Start from a run of the same network, or from a supernet."
            )
    return weights


def _level(name: str) -> str:
    """The part that holds this weight, if only some strides call for that part."""
    match = re.match(r"pan\d|head\.\w+", name)
    return match[0] if match else ""
