"""The graph of a genome: YOLOv8's skeleton, with XiResOFA units in split or plain blocks."""

from functools import partial

from xiyolo_search.networks import blocks
from xiyolo_search.networks.genome import STAGES, Genome
from xiyolo_search.networks.graph import Graph, GraphBuilder
from xiyolo_search.networks.head import detect


def xiyolo_graph(genome: Genome) -> Graph:
    net = GraphBuilder(genome.size)
    genes = dict(zip(STAGES, genome.stages, strict=True))
    plain = genome.block == "plain"

    def block(x: int) -> int:
        own = genes[net.stage]
        unit = partial(blocks.xiresofa, genes=own, narrows=own.r < 1 or not plain)
        if plain:
            return blocks.chain(net, x, "block", unit, own.repeats)[-1]
        return blocks.c2f(net, x, "block", own.width, unit, own.repeats)

    def backbone(stage: str, x: int) -> int:
        net.stage = stage
        x = blocks.down(net, x, genes[stage].width)
        return block(x) if genes[stage].repeats else x

    def join(*maps: int) -> int:
        x = net.concat(*maps)
        return block(net.conv(x, "join", genes[net.stage].width) if plain else x)

    def fpn(stage: str, coarse: int, fine: int) -> int:
        net.stage = stage
        return join(net.upsample(coarse), fine)

    def pan(stage: str, fine: int, coarse: int) -> int:
        net.stage = stage
        return join(blocks.down(net, fine, net.channels(fine)), coarse)

    b3 = backbone("backbone2", backbone("backbone1", blocks.down(net, 0, genome.stem_width)))
    b4 = backbone("backbone3", b3)
    b5 = blocks.sppf(net, backbone("backbone4", b4))
    f4 = fpn("fpn1", b5, b4)
    levels = [fpn("fpn2", f4, b3)]
    for stage, coarse in (("pan1", f4), ("pan2", b5)):
        if stage in genome.built_stages:
            levels.append(pan(stage, levels[-1], coarse))
    return detect(
        net,
        levels,
        genome.classes,
        box_width=genome.head_width,
        class_width=genome.head_width,
        separable=not plain,
        repeats=genome.head_repeats,
        strides=genome.strides,
    )
