"""What any .tflite file says about itself, read without running it."""

import ast
import io
import json
import struct
import zipfile
from collections import Counter
from dataclasses import dataclass
from math import prod
from typing import Any

from xiyolo_estimator.tflite_graph import Subgraph, damaged_model, read_subgraph

METADATA_NAME = "xiyolo"
_MAX_METADATA_BYTES = 1_000_000
_PRECISIONS = {0: "fp32", 1: "fp16", 3: "uint8", 7: "int16", 9: "int8", 17: "int4"}  # TensorType


@dataclass(frozen=True)
class TfliteInfo:
    precision: str
    """fp32, fp16, int8 or uint8. Integer weights with other activations read as `int8/fp32`."""
    untrained: bool | None
    """None unless XiYOLO wrote the file."""
    class_names: tuple[str, ...] | None
    """As XiYOLO or Ultralytics recorded them."""
    calibrated_on_noise: bool = False


def inspect_tflite(content: bytes, subgraph: Subgraph | None = None) -> TfliteInfo:
    """Raises XiyoloError for a file that is not TFLite, or is cut short."""
    from ai_edge_litert import schema_py_generated as schema

    subgraph = subgraph or read_subgraph(content)
    try:
        model = schema.Model.GetRootAs(content)
        precision = _precision(model, subgraph)
        if entry := _our_entry(model):
            ours = json.loads(model.Buffers(entry.Buffer()).DataAsNumpy().tobytes())
            names = tuple(map(str, ours["class_names"]))
            return TfliteInfo(precision, ours["untrained"], names, ours["calibrated_on_noise"])
    except (struct.error, AttributeError, LookupError, TypeError, ValueError) as error:
        raise damaged_model() from error
    return TfliteInfo(precision, None, _ultralytics_class_names(content))


def is_ours(content: bytes) -> bool:
    from ai_edge_litert import schema_py_generated as schema

    return _our_entry(schema.Model.GetRootAs(content)) is not None


def _our_entry(model: Any) -> Any:
    entries = map(model.Metadata, range(model.MetadataLength()))
    return next((entry for entry in entries if entry.Name() == METADATA_NAME.encode()), None)


def _precision(model: Any, subgraph: Subgraph) -> str:
    """The type of most weights, and of most activations where that tells more."""
    graph = model.Subgraphs(0)
    active = {*subgraph.inputs, *subgraph.variables}
    made = set()
    for node in subgraph.nodes:
        made.update(node.outputs)
        if not active.isdisjoint(node.inputs):
            active.update(node.outputs)
    read = {tensor for node in subgraph.nodes for tensor in node.inputs}
    kernels = {tensor for tensor in read - active - made if len(subgraph.shapes[tensor]) > 1}
    kernels -= {t for node in subgraph.nodes if node.name in ("ADD", "MUL") for t in node.inputs}

    def commonest(tensors: set[int]) -> str | None:
        elements: Counter[str] = Counter()
        for tensor in sorted(tensors):
            if precision := _PRECISIONS.get(graph.Tensors(tensor).Type()):
                elements[precision] += prod(subgraph.shapes[tensor])
        return max(elements, key=elements.__getitem__, default=None)

    convolved = {node.inputs[0] for node in subgraph.nodes if node.name == "CONV_2D"}
    activations = commonest(convolved or active) or "unknown"
    weights = commonest(kernels) or activations
    return weights if weights in (activations, "fp16") else f"{weights}/{activations}"


def _ultralytics_class_names(content: bytes) -> tuple[str, ...] | None:
    """It appends a zip archive to the model: JSON, or in older releases a Python literal."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as zipped:
            member = zipped.namelist()[0]
            text = zipped.open(member).read(_MAX_METADATA_BYTES).decode()
        names = (json.loads if member.endswith(".json") else ast.literal_eval)(text)["names"]
        return tuple(str(names[key]) for key in sorted(names, key=int))
    except Exception:  # whatever else an archive holds, the model is still good without names
        return None
