from dataclasses import replace

import numpy as np
import pytest

from tests.networks.genomes import uniform_genome
from xiyolo_search.export.flatbuffer import serialise
from xiyolo_search.export.lowering import lower
from xiyolo_search.export.program import CONVS
from xiyolo_search.export.runtime import noise_images, run_tflite
from xiyolo_search.networks.baselines import Baseline
from xiyolo_search.networks.loading import Network
from xiyolo_search.networks.size import Size

SIZE = Size(192, 192)


@pytest.mark.parametrize(
    "architecture",
    [
        *(Baseline(name, SIZE) for name in ("yolov5n", "yolov8m", "yolo11n", "yolo12n")),
        replace(uniform_genome(repeats=4, width=64), stem_width=16, head_width=64, size=SIZE),
        replace(uniform_genome(repeats=0, width=64), stem_width=16, head_width=64, size=SIZE),
    ],
)
def test_every_conv_has_values_near_1_that_depend_on_the_image(architecture):
    network = Network(architecture)
    program = lower(network.graph, network.weights)
    convs = [node.output for node in program.nodes if node.op in CONVS]
    convs = [conv for conv in convs if not conv.name.endswith(("logits", "bins"))]
    probe = serialise(replace(program, outputs=convs), {})
    for conv, first, second in zip(convs, *run_tflite(probe, noise_images(SIZE, 2)), strict=True):
        assert 0.25 < np.sqrt(np.mean(first**2)) < 4, conv.name
        assert np.std(first - second) > 0.003, conv.name
