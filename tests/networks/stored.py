"""Networks that stand in for trained ones."""

import numpy as np

from xiyolo_search.networks.architecture import build_graph
from xiyolo_search.networks.checkpoint import MODEL_FILE, Checkpoint, write_checkpoint
from xiyolo_search.networks.untrained import untrained_weights

CLASS_NAMES = ("person", "traffic light", "vélo")


def varied_weights(architecture):
    """With BatchNorm far from the identity, and scores spread from 0 to 1."""
    random = np.random.default_rng(1)
    weights = untrained_weights(build_graph(architecture))
    for name in weights:
        conv, _, part = name.rpartition(".")
        if part == "bias":
            weights[name][:] = random.normal(0, 0.2, weights[name].shape)
        elif part == "norm_scale":
            # The changes cancel, so activations keep their size through the whole depth.
            scale, spread, mean = random.uniform(0.5, 2, (3, len(weights[name])))
            weights[f"{conv}.weight"] *= (spread / scale)[:, None, None, None]
            weights[f"{conv}.norm_scale"] *= scale
            weights[f"{conv}.norm_variance"] *= spread**2
            weights[f"{conv}.norm_mean"] += mean
            weights[f"{conv}.norm_shift"] += mean * scale / spread
    return weights


def write_run(folder, architecture, **details):
    checkpoint = Checkpoint(
        architecture, CLASS_NAMES, varied_weights(architecture), details=details
    )
    write_checkpoint(folder / MODEL_FILE, checkpoint)
    return folder
