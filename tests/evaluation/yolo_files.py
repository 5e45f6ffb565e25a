"""Real .tflite files in the layouts that Ultralytics exports, small enough to know the answer.

Each gives one box, BOX_PX of class 1, whose score is the red of the input's second pixel.
"""

import io
import json
import zipfile

import numpy as np

from xiyolo_search.export.flatbuffer import serialise
from xiyolo_search.export.program import Node, Program, Quantisation, Tensor, constant

HEIGHT, WIDTH, POINTS = 64, 96, 126
NAMES = ("car", "bus", "train")
BOX_PX = [12, 16, 60, 40]


def yolo_file(layout="channels_first", pixels=False, int8=False, nchw=False, names=NAMES):
    box = np.array(BOX_PX if layout == "finished" else [36, 28, 48, 24], float)
    box /= 1 if pixels else [WIDTH, HEIGHT] * 2
    rest, score_column, rows = {
        "channels_first": ([0, 0, 0], 5, POINTS),
        "channels_last": ([0, 0, 0], 5, POINTS),
        "objectness": ([0, 0, 1, 0], 4, 3 * POINTS),
        "finished": ([0, 1], 4, 300),
    }[layout]
    offsets = np.tile([*box, *rest], (1, rows, 1)).astype(np.float32)
    gains = np.zeros_like(offsets)
    gains[0, 7, score_column] = 1
    if layout == "channels_first":
        offsets, gains = offsets.transpose(0, 2, 1), gains.transpose(0, 2, 1)

    nodes = []

    def add(op, inputs, shape, dtype="float32", quantisation=None, **options):
        output = Tensor(f"t{len(nodes)}", shape, dtype, quantisation=quantisation)
        nodes.append(Node(op, inputs, output, options))
        return output

    shape = (1, 3, HEIGHT, WIDTH) if nchw else (1, HEIGHT, WIDTH, 3)
    quantisation = Quantisation(1 / 255, -128) if int8 else None
    image = source = Tensor(
        "image", shape, "int8" if int8 else "float32", quantisation=quantisation
    )
    if quantisation:
        image = add("DEQUANTIZE", [image], shape)
    if nchw:
        order = constant("order", np.array([0, 2, 3, 1], np.int32))
        image = add("TRANSPOSE", [image, order], (1, HEIGHT, WIDTH, 3))
    kernel = np.zeros((1, HEIGHT, WIDTH, 3), np.float32)
    kernel[0, 0, 1, 0] = 1
    weights = [constant("kernel", kernel), constant("bias", np.zeros(1, np.float32))]
    red = add("CONV_2D", [image, *weights], (1, 1, 1, 1), padding=1, strideW=1, strideH=1)
    three_axes = constant("shape", np.ones(3, np.int32))
    red = add("RESHAPE", [red, three_axes], (1, 1, 1), newShape=[1, 1, 1])
    scores = add("MUL", [red, constant("gains", gains)], gains.shape)
    output = add("ADD", [scores, constant("offsets", offsets)], gains.shape)
    if quantisation:
        output_scale = Quantisation((WIDTH if pixels else 1) / 255, -128)
        output = add("QUANTIZE", [output], gains.shape, "int8", output_scale)

    file = io.BytesIO(serialise(Program(nodes, source, [output]), {}))
    if names:
        with zipfile.ZipFile(file, "a") as archive:
            archive.writestr("metadata.json", json.dumps({"names": dict(enumerate(names))}))
    return file.getvalue()
