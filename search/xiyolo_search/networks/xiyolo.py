"""The graph of a genome: YOLOv8's skeleton, XiResOFA units and YOLO11's head."""

from functools import partial

from xiyolo_search.networks import blocks
from xiyolo_search.networks.genome import STAGES, Genome
from xiyolo_search.networks.graph import Graph, GraphBuilder
from xiyolo_search.networks.head import detect


def xiyolo_graph(genome: Genome) -> Graph:
    net = GraphBuilder(genome.size)
    genes = dict(zip(STAGES, genome.stages, strict=True))

    def block(x: int) -> int:
        own = genes[net.stage]
        unit = partial(blocks.xiresofa, genes=own)
        return blocks.c2f(net, x, "block", own.width, unit, own.repeats)

    def backbone(stage: str, x: int) -> int:
        net.stage = stage
        x = blocks.down(net, x, genes[stage].width)
        return block(x) if genes[stage].repeats else x

    def fpn(stage: str, coarse: int, fine: int) -> int:
        net.stage = stage
        return block(net.concat(net.upsample(coarse), fine))

    def pan(stage: str, fine: int, coarse: int) -> int:
        net.stage = stage
        return block(net.concat(blocks.down(net, fine, net.channels(fine)), coarse))

    b3 = backbone("backbone2", backbone("backbone1", blocks.down(net, 0, genome.stem_width)))
    b4 = backbone("backbone3", b3)
    b5 = blocks.sppf(net, backbone("backbone4", b4))
    f4 = fpn("fpn1", b5, b4)
    p3 = fpn("fpn2", f4, b3)
    p4 = pan("pan1", p3, f4)
    p5 = pan("pan2", p4, b5)
    return detect(
        net,
        (p3, p4, p5),
        genome.classes,
        box_width=genome.head_width,
        class_width=genome.head_width,
        separable=True,
        repeats=genome.head_repeats,
    )
