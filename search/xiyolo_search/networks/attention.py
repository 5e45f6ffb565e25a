"""The attention blocks of YOLO11 and YOLO12.

Heads and areas share one axis behind the batch, as the GPU delegate refuses a rank above 4 and a
leading size other than 1.
"""

from xiyolo_search.networks.graph import GraphBuilder

KEY_CHANNELS = 32
KEY_SCALE = "key_scale"


def position_attention(net: GraphBuilder, x: int, name: str) -> int:
    """YOLO11's unit."""
    return _transformer(net, x, name, head_channels=64, position_kernel=3, areas=1)


def area_attention(net: GraphBuilder, x: int, name: str, areas: int) -> int:
    """YOLO12's unit: two blocks that attend within equal runs of the flattened map."""
    for part in ("first", "second"):
        x = _transformer(net, x, f"{name}.{part}", head_channels=32, position_kernel=7, areas=areas)
    return x


def _transformer(
    net: GraphBuilder, x: int, name: str, head_channels: int, position_kernel: int, areas: int
) -> int:
    channels = net.channels(x)
    heads = channels // head_channels
    queries = net.conv(x, f"{name}.queries", heads * KEY_CHANNELS, silu=False)
    keys = net.conv(x, f"{name}.keys", heads * KEY_CHANNELS, silu=False)
    values = net.conv(x, f"{name}.values", channels, silu=False)
    attended = _attend(net, queries, keys, values, heads, areas)
    position = net.conv(
        values, f"{name}.position", channels, position_kernel, depthwise=True, silu=False
    )
    y = net.conv(net.elementwise("add", attended, position), f"{name}.mix", channels, silu=False)
    x = net.elementwise("add", x, y)
    y = net.conv(x, f"{name}.expand", 2 * channels)
    return net.elementwise("add", x, net.conv(y, f"{name}.project", channels, silu=False))


def _attend(net: GraphBuilder, queries: int, keys: int, values: int, heads: int, areas: int) -> int:
    height, width, channels = net.shape(values)
    points = height * width

    def by_head(x: int) -> int:
        depth = net.channels(x) // heads
        x = net.transpose(net.reshape(x, points, heads, depth), 1, 0, 2)
        return net.reshape(x, heads * areas, points // areas, depth)

    keys = net.elementwise("mul", keys, constant=KEY_SCALE)
    scores = net.matmul(by_head(queries), net.transpose(by_head(keys), 0, 2, 1))
    attended = net.matmul(net.elementwise("softmax", scores), by_head(values))
    attended = net.transpose(net.reshape(attended, heads, points, channels // heads), 1, 0, 2)
    return net.reshape(attended, height, width, channels)
