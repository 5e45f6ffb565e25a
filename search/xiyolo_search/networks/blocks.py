"""The convolutional blocks that detectors are made of.

Where a published block splits a 1x1 conv's output, each part here has a conv of its own. The
weights and the result are the same, and no runtime has to copy the parts apart.
"""

from collections.abc import Callable

from xiyolo_search.networks.genome import StageGenes
from xiyolo_search.networks.graph import GraphBuilder

# Takes the builder, an input and a name for its weights, and keeps the input's shape.
Unit = Callable[[GraphBuilder, int, str], int]


def xiresofa(net: GraphBuilder, x: int, name: str, genes: StageGenes, narrows: bool) -> int:
    """x + v * gate(v), where v is a 1x1 that narrows by r and then a kxk that restores."""
    channels = net.channels(x)
    hidden = max(int(genes.r * channels), 1)
    v = net.linear(x, f"{name}.narrow", hidden) if narrows else x
    v = net.conv(v, f"{name}.main", channels, genes.k)
    if genes.t != "none":
        seen = net.linear(v, f"{name}.gate_narrow", max(hidden // 2, 1)) if genes.t == "lite" else v
        gate = net.linear(seen, f"{name}.gate_{genes.t}", channels, 3)
        v = net.elementwise("mul", v, net.elementwise("sigmoid", gate))
    return net.elementwise("add", x, v)


def bottleneck(
    net: GraphBuilder,
    x: int,
    name: str,
    first_kernel: int = 3,
    narrowing: int = 1,
    shortcut: bool = True,
) -> int:
    channels = net.channels(x)
    y = net.conv(x, f"{name}.first", channels // narrowing, first_kernel)
    y = net.conv(y, f"{name}.second", channels, 3)
    return net.elementwise("add", x, y) if shortcut else y


def chain(net: GraphBuilder, x: int, name: str, unit: Unit, repeats: int) -> list[int]:
    """`x`, and the output of each of `repeats` units in a row."""
    maps = [x]
    for index in range(repeats):
        maps.append(unit(net, maps[-1], f"{name}.unit{index}"))
    return maps


def c3(net: GraphBuilder, x: int, name: str, channels: int, unit: Unit, repeats: int) -> int:
    """Half the channels pass the units and half go round them."""
    bypass = net.conv(x, f"{name}.bypass", channels // 2)
    maps = chain(net, net.conv(x, f"{name}.enter", channels // 2), name, unit, repeats)
    return net.conv(net.concat(bypass, maps[-1]), f"{name}.merge", channels)


def c3k(net: GraphBuilder, x: int, name: str) -> int:
    return c3(net, x, name, net.channels(x), bottleneck, 2)


def c2f(
    net: GraphBuilder,
    x: int,
    name: str,
    channels: int,
    unit: Unit,
    repeats: int,
    narrowing: int = 2,
) -> int:
    """As `c3`, but every unit's output is merged."""
    bypass = net.conv(x, f"{name}.bypass", channels // narrowing)
    maps = chain(net, net.conv(x, f"{name}.enter", channels // narrowing), name, unit, repeats)
    return net.conv(net.concat(bypass, *maps), f"{name}.merge", channels)


def a2c2f(net: GraphBuilder, x: int, name: str, channels: int, unit: Unit, repeats: int) -> int:
    """As `c2f`, with no bypass."""
    maps = chain(net, net.conv(x, f"{name}.enter", channels // 2), name, unit, repeats)
    return net.conv(net.concat(*maps), f"{name}.merge", channels)


def down(net: GraphBuilder, x: int, channels: int) -> int:
    return net.conv(x, "down", channels, 3, stride=2)


def sppf(net: GraphBuilder, x: int) -> int:
    channels = net.channels(x)
    maps = [net.conv(x, "sppf.enter", channels // 2)]
    for _ in range(3):
        maps.append(net.maxpool(maps[-1], 5))
    return net.conv(net.concat(*maps), "sppf.merge", channels)
