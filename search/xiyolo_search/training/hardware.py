"""Where tensors live, and in what precision."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor


def best_device() -> torch.device:
    """This process's GPU if it has one. An empty CUDA_VISIBLE_DEVICES forces the CPU."""
    if torch.cuda.is_available():
        return torch.device("cuda", torch.cuda.current_device())
    return torch.device("cpu")


def fastest_dtype(device: torch.device) -> torch.dtype:
    """Sixteen bits where the processor has them; emulated, they are slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def to_torch(weights: Mapping[str, np.ndarray], device: torch.device) -> dict[str, Tensor]:
    return {name: torch.tensor(array, device=device) for name, array in weights.items()}


def to_numpy(weights: Mapping[str, Tensor]) -> dict[str, np.ndarray]:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in weights.items()}


def to_input(images: np.ndarray | Tensor, device: torch.device, dtype: torch.dtype) -> Tensor:
    """uint8 images as a network takes them, from 0 to 1."""
    return torch.as_tensor(images).to(device, non_blocking=True).to(dtype).div_(255)
