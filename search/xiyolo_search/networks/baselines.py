"""YOLOv5u, v8, 11 and 12 at n, s and m, to set beside XiYOLO."""

from dataclasses import dataclass
from functools import partial

from xiyolo_search.networks import attention, blocks
from xiyolo_search.networks.graph import Graph, GraphBuilder
from xiyolo_search.networks.head import detect
from xiyolo_search.networks.size import USUAL_SIDE_PX, Size
from xiyolo_search.networks.strides import BINS

# The depth multiplier, the width multiplier, and the cap on nominal channels.
_SCALES = {
    "yolov5n": (0.33, 0.25, 1024),
    "yolov5s": (0.33, 0.5, 1024),
    "yolov5m": (0.67, 0.75, 1024),
    "yolov8n": (0.33, 0.25, 1024),
    "yolov8s": (0.33, 0.5, 1024),
    "yolov8m": (0.67, 0.75, 768),
    "yolo11n": (0.5, 0.25, 1024),
    "yolo11s": (0.5, 0.5, 1024),
    "yolo11m": (0.5, 1.0, 512),
    "yolo12n": (0.5, 0.25, 1024),
    "yolo12s": (0.5, 0.5, 1024),
    "yolo12m": (0.5, 1.0, 512),
}
BASELINE_NAMES = tuple(_SCALES)
_PUBLISHED_SIZE = Size(USUAL_SIDE_PX, USUAL_SIDE_PX)


@dataclass(frozen=True)
class Baseline:
    name: str
    size: Size = _PUBLISHED_SIZE
    classes: int = 80


def baseline_graph(baseline: Baseline) -> Graph:
    family = {"yolov5": _Yolo5, "yolov8": _Yolo8, "yolo11": _Yolo11, "yolo12": _Yolo12}
    return family[baseline.name[:-1]](baseline).build()


class _Yolo8:
    """The skeleton that all four share. Channels and repeats are nominal until scaled."""

    backbone_repeats = (3, 6, 6, 3)
    neck_repeats = 3
    stem_kernel = 3
    separable_head = False

    def __init__(self, baseline: Baseline) -> None:
        self.baseline = baseline
        self.net = GraphBuilder(baseline.size)
        self.depth, self.width, self.max_channels = _SCALES[baseline.name]

    def build(self) -> Graph:
        net, classes = self.net, self.baseline.classes
        x = net.conv(0, "down", self.channels(64), self.stem_kernel, stride=2)
        maps = []
        for index, repeats in enumerate(self.backbone_repeats):
            net.stage = f"backbone{index + 1}"
            x = blocks.down(net, x, self.channels(128 << index))
            x = self.block(x, 128 << index, self.repeats(repeats))
            maps.append(x)
        b5, f4 = self.fpn("fpn1", self.end_backbone(x), maps[2], 512)
        f4, p3 = self.fpn("fpn2", f4, maps[1], 256)
        p4 = self.pan("pan1", p3, f4, 512)
        p5 = self.pan("pan2", p4, b5, 1024)
        return detect(
            net,
            (p3, p4, p5),
            classes,
            box_width=max(4 * BINS, net.channels(p3) // 4),
            class_width=max(net.channels(p3), min(classes, 100)),
            separable=self.separable_head,
        )

    def channels(self, nominal: int) -> int:
        return int(min(nominal, self.max_channels) * self.width)

    def repeats(self, nominal: int) -> int:
        return max(round(nominal * self.depth), 1)

    def fpn(self, stage: str, coarse: int, fine: int, nominal: int) -> tuple[int, int]:
        """The coarse map as the PAN will take it, and the stage's output."""
        self.net.stage = stage
        coarse = self.lateral(coarse, nominal)
        x = self.net.concat(self.net.upsample(coarse), fine)
        return coarse, self.block(x, nominal, self.repeats(self.neck_repeats))

    def pan(self, stage: str, fine: int, coarse: int, nominal: int) -> int:
        self.net.stage = stage
        x = self.net.concat(blocks.down(self.net, fine, self.net.channels(fine)), coarse)
        return self.block(x, nominal, self.repeats(self.neck_repeats))

    def block(self, x: int, nominal: int, repeats: int) -> int:
        unit = partial(blocks.bottleneck, shortcut=self.net.stage.startswith("backbone"))
        return blocks.c2f(self.net, x, "block", self.channels(nominal), unit, repeats)

    def end_backbone(self, x: int) -> int:
        return blocks.sppf(self.net, x)

    def lateral(self, x: int, nominal: int) -> int:
        return x


class _Yolo5(_Yolo8):
    backbone_repeats = (3, 6, 9, 3)
    stem_kernel = 6

    def block(self, x: int, nominal: int, repeats: int) -> int:
        shortcut = self.net.stage.startswith("backbone")
        unit = partial(blocks.bottleneck, first_kernel=1, shortcut=shortcut)
        return blocks.c3(self.net, x, "block", self.channels(nominal), unit, repeats)

    def lateral(self, x: int, nominal: int) -> int:
        return self.net.conv(x, "lateral", self.channels(nominal))


class _Yolo11(_Yolo8):
    backbone_repeats = (2, 2, 2, 2)
    neck_repeats = 2
    separable_head = True

    def block(self, x: int, nominal: int, repeats: int) -> int:
        net = self.net
        deep = self.baseline.name.endswith("m") or net.stage in ("backbone3", "backbone4", "pan2")
        unit = blocks.c3k if deep else partial(blocks.bottleneck, narrowing=2)
        if net.stage in ("backbone1", "backbone2"):
            return blocks.c2f(net, x, "block", self.channels(2 * nominal), unit, repeats, 4)
        return blocks.c2f(net, x, "block", self.channels(nominal), unit, repeats)

    def end_backbone(self, x: int) -> int:
        net, unit = self.net, attention.position_attention
        return blocks.c3(net, blocks.sppf(net, x), "psa", net.channels(x), unit, self.repeats(2))


class _Yolo12(_Yolo11):
    backbone_repeats = (2, 2, 4, 4)

    def block(self, x: int, nominal: int, repeats: int) -> int:
        if self.net.stage in ("backbone1", "backbone2", "pan2"):
            return super().block(x, nominal, repeats)
        areas = {"backbone3": 4, "backbone4": 1}.get(self.net.stage)
        unit = partial(attention.area_attention, areas=areas) if areas else blocks.c3k
        return blocks.a2c2f(self.net, x, "block", self.channels(nominal), unit, repeats)

    def end_backbone(self, x: int) -> int:
        return x
