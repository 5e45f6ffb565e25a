"""The detection head, the decoding of its boxes, and the constants that no training changes."""

from collections.abc import Sequence

import numpy as np

from xiyolo_search.networks.attention import KEY_CHANNELS, KEY_SCALE
from xiyolo_search.networks.graph import Graph, GraphBuilder
from xiyolo_search.networks.size import Size
from xiyolo_search.networks.strides import BINS, FINEST_MAP, USUAL_STRIDES


def detect(
    net: GraphBuilder,
    levels: Sequence[int],
    classes: int,
    *,
    box_width: int,
    class_width: int,
    separable: bool,
    repeats: int = 2,
    strides: tuple[int, ...] = USUAL_STRIDES,
) -> Graph:
    """Finish the graph with a head that predicts at each stride from its level's map."""

    def branch(x: int, name: str, width: int, outputs: int, separable: bool) -> int:
        for layer in range(repeats):
            if separable:
                x = net.conv(x, f"{name}.depthwise{layer}", net.channels(x), 3, depthwise=True)
            x = net.conv(x, f"{name}.conv{layer}", width, 1 if separable else 3)
        return net.linear(x, f"{name}.logits", outputs, bias=True)

    net.stage = "head"
    boxes, scores = [], []
    for stride, level in zip(strides, levels, strict=True):
        in_a_cell = _points_a_side(stride) ** 2
        points = net.shape(level)[0] * net.shape(level)[1] * in_a_cell
        x = branch(level, f"box{stride}", box_width, in_a_cell * 4 * BINS, separable=False)
        boxes.append(net.reshape(x, points, 4, BINS))
        x = branch(level, f"class{stride}", class_width, in_a_cell * classes, separable)
        scores.append(net.reshape(x, points, classes))
    box_logits, class_logits = net.concat(*boxes, axis=0), net.concat(*scores, axis=0)
    _decode(net, box_logits, class_logits)
    return Graph(tuple(net.ops), box_logits, class_logits, strides)


def anchor_points(size: Size, strides: tuple[int, ...]) -> np.ndarray:
    """(points, 3): the x and y of each point, and its stride, all in pixels.

    Cells run row by row, and a cell's points stay together, so the logits need only a reshape.
    """
    levels = []
    for stride in strides:
        count = _points_a_side(stride)
        rows, columns = size.height // stride, size.width // stride
        row, column, down, across = np.mgrid[:rows:count, :columns:count, :count, :count]
        x, y = column + across + 0.5, row + down + 0.5
        levels.append(np.stack([x, y, np.ones_like(x)], axis=-1).reshape(-1, 3) * stride)
    return np.concatenate(levels).astype(np.float32)


def constants(size: Size, strides: tuple[int, ...]) -> dict[str, np.ndarray]:
    """What a graph of this input size names but no weight store holds."""
    points = anchor_points(size, strides)
    extent = np.array([size.width, size.height] * 2, np.float32)
    # Left, top, right and bottom become the centre's offset and the size.
    sides_to_box = np.array([[-0.5, 0, 0.5, 0], [0, -0.5, 0, 0.5], [1, 0, 1, 0], [0, 1, 0, 1]])
    bins_to_box = np.kron(sides_to_box, np.arange(BINS)).astype(np.float32)
    return {
        KEY_SCALE: np.array([KEY_CHANNELS**-0.5], np.float32),
        "decode.bins.weight": bins_to_box[:, :, None, None],
        "decode.strides": points[:, 2:] / extent,
        "decode.centres": np.pad(points[:, :2], ((0, 0), (0, 2))) / extent,
    }


def _points_a_side(stride: int) -> int:
    return max(FINEST_MAP // stride, 1)


def _decode(net: GraphBuilder, box_logits: int, class_logits: int) -> None:
    net.stage = "decode"
    points = net.shape(box_logits)[0]
    shares = net.reshape(net.elementwise("softmax", box_logits), 1, points, 4 * BINS)
    boxes = net.reshape(net.linear(shares, "bins", 4), points, 4)
    boxes = net.elementwise("mul", boxes, constant="decode.strides")
    boxes = net.elementwise("add", boxes, constant="decode.centres")
    net.transpose(net.concat(boxes, net.elementwise("sigmoid", class_logits)), 1, 0)
