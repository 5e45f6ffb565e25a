"""The memory that a network needs: its weights, and the most activations alive at once."""

from math import prod

from xiyolo_search.networks.graph import Graph
from xiyolo_search.networks.weights import parameter_count

_BYTES_A_VALUE = 4  # the CPU runtime unpacks even an FP16 file to float32


def memory_mb(graph: Graph) -> float:
    """In running order, with each tensor freed after its last reader. A runtime adds its own."""
    last_reader = {x: index for index, op in enumerate(graph.ops) for x in op.inputs}
    alive = peak = 0
    for index, op in enumerate(graph.ops):
        alive += prod(op.shape)
        peak = max(peak, alive)
        alive -= sum(prod(graph.ops[x].shape) for x in set(op.inputs) if last_reader[x] == index)
    return (parameter_count(graph) + peak) * _BYTES_A_VALUE / 1e6
