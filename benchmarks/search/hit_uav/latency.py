"""The latency of exported FP16 files in LiteRT, on one thread of this CPU."""

import time
from collections.abc import Sequence

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from xiyolo_search.export.tflite import export_tflite
from xiyolo_search.networks.loading import Network


def cpu_latencies_ms(networks: Sequence[Network], rounds: int) -> list[float]:
    """Medians of CPU time. The networks take turns, so that a busy machine slows all alike."""
    interpreters = [
        Interpreter(model_content=export_tflite(network, "fp16"), num_threads=1)
        for network in networks
    ]
    for interpreter in interpreters:
        interpreter.allocate_tensors()
        (image,) = interpreter.get_input_details()
        noise = np.random.default_rng(0).random(image["shape"], np.float32)
        interpreter.set_tensor(image["index"], noise)
    times_s = np.zeros((rounds, len(networks)))
    for turn, index in np.ndindex(times_s.shape):
        interpreters[index].invoke()  # fills the caches again
        started_s = time.process_time()
        interpreters[index].invoke()
        times_s[turn, index] = time.process_time() - started_s
    return (1000 * np.median(times_s, axis=0)).tolist()
