"""The estimator's view of a graph: the table that its exported float file would give."""

from math import prod

from xiyolo_estimator import op_table
from xiyolo_search.networks.graph import Graph


def op_table_of_graph(graph: Graph) -> op_table.OpTable:
    rows: list[op_table.Op] = []
    row_of = [op_table.NETWORK_INPUT]
    elements = [prod(op.shape) for op in graph.ops]
    for index, op in enumerate(graph.ops[1:], start=1):
        if op.kind == "reshape":
            row_of.append(row_of[op.inputs[0]])
            continue
        in_channels = graph.ops[op.inputs[0]].shape[-1]
        weights = macs = 0
        if op.kind == "conv":
            weights = prod(op.kernel_shape)
            macs = weights * op.shape[0] * op.shape[1]
        elif op.kind == "matmul":
            macs = elements[index] * in_channels
        shape = op_table.channels_first((1, *op.shape))
        rows.append(
            op_table.Op(
                "copy" if op.kind == "transpose" else op.kind,
                op.kernel,
                op.stride,
                op.groups,
                in_channels,
                sum([elements[x] for x in op.inputs]),
                shape,
                weights,
                macs,
                tuple([row_of[x] for x in op.inputs]),
                op.stage,
            )
        )
        if op.silu:
            conv = (len(rows) - 1,)
            rows.append(
                op_table.Op(
                    "silu", 0, 0, 0, op.shape[-1], elements[index], shape, 0, 0, conv, op.stage
                )
            )
        row_of.append(len(rows) - 1)
    return op_table.OpTable(tuple(rows), (row_of[-1],))
