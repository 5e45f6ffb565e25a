"""A network as the bytes of a TFLite file that the drone's runtime loads."""

import json
from collections.abc import Iterable

import numpy as np

from xiyolo_estimator.errors import UsageError, XiyoloError
from xiyolo_search.export.inspect import METADATA_NAME
from xiyolo_search.export.runtime import noise_images
from xiyolo_search.networks.loading import Network
from xiyolo_search.networks.weights import parameter_count

PRECISIONS = ("fp16", "fp32", "int8")
MAX_PARAMETERS = 400_000_000  # a flatbuffer holds 2 GB
_NOISE_IMAGES = 2


def export_tflite(
    network: Network,
    precision: str = "fp16",
    calibration_inputs: Iterable[np.ndarray] | None = None,
) -> bytes:
    """The same arguments give the same bytes.

    int8 takes its ranges from `calibration_inputs`: RGB images of the network's size, as uint8 or
    as floats from 0 to 1. With none it takes them from seeded noise, and the file records that:
    it costs the same energy, and is not fit to detect with.
    """
    # Imported here, so that `search` runs on a server with no LiteRT.
    from xiyolo_search.export.flatbuffer import serialise
    from xiyolo_search.export.lowering import lower, with_half_kernels
    from xiyolo_search.export.quantisation import quantise

    if precision not in PRECISIONS:
        raise UsageError(f"The precision {precision!r} is not one of {', '.join(PRECISIONS)}.")
    if (count := parameter_count(network.graph)) > MAX_PARAMETERS:
        raise XiyoloError(
            f"The network has {count:,} parameters, and a TFLite file takes {MAX_PARAMETERS:,}. "
            "Lower its widths or repeats."
        )
    program = lower(network.graph, network.weights)
    on_noise = precision == "int8" and calibration_inputs is None
    if precision == "fp16":
        program = with_half_kernels(program)
    elif precision == "int8":
        if calibration_inputs is None:
            calibration_inputs = noise_images(network.graph.size, _NOISE_IMAGES)
        program = quantise(program, map(_as_floats, calibration_inputs))
    description = {
        "untrained": not network.trained,
        "calibrated_on_noise": on_noise,
        "class_names": network.class_names,
    }
    return serialise(program, {METADATA_NAME: json.dumps(description).encode()})


def _as_floats(image: np.ndarray) -> np.ndarray:
    return image / np.float32(255) if image.dtype == np.uint8 else image.astype(np.float32)
