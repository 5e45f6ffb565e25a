"""Running a file of ours in LiteRT, on this machine's CPU."""

from collections.abc import Iterable, Iterator

import numpy as np

from xiyolo_search.networks.size import Size


def run_tflite(content: bytes, images: Iterable[np.ndarray]) -> Iterator[list[np.ndarray]]:
    """The outputs for each (height, width, 3) image of floats, without their batch axis."""
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_content=content)
    interpreter.allocate_tensors()
    source = interpreter.get_input_details()[0]["index"]
    outputs = [output["index"] for output in interpreter.get_output_details()]
    for image in images:
        interpreter.set_tensor(source, image[None])
        interpreter.invoke()
        yield [interpreter.get_tensor(output)[0] for output in outputs]


def noise_images(size: Size, count: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).random((count, *size, 3), np.float32)
