"""Muon (Jordan et al., 2024): momentum whose update is made orthogonal before it is applied.

Every direction of a kernel then moves at one rate, which counts for most in short runs.
torch's own Muon takes no conv kernels, and always works in bfloat16, which many CPUs emulate.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM = 0.9
# The published polynomial, which takes singular values to about 1 in five rounds.
_COEFFICIENTS = (3.4445, -4.7750, 2.0315)
_ROUNDS = 5


class Muon(torch.optim.Optimizer):
    def __init__(self, kernels: Iterable[Tensor], weight_decay: float, dtype: torch.dtype) -> None:
        super().__init__(kernels, {"lr": 0.0, "weight_decay": weight_decay})
        self._dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for kernel in group["params"]:
            if kernel.grad is not None:
                by_shape[kernel.shape].append(kernel)
        for kernels in by_shape.values():
            directions = torch.stack([self._direction(kernel) for kernel in kernels])
            for kernel, update in zip(kernels, orthogonalise(directions), strict=True):
                kernel.mul_(1 - group["lr"] * group["weight_decay"])
                kernel.sub_(update.view_as(kernel), alpha=group["lr"])

    def _direction(self, kernel: Tensor) -> Tensor:
        """Nesterov momentum, as a matrix with a row for each output channel."""
        assert kernel.grad is not None
        state = self.state[kernel]
        if not state:
            state["momentum"] = torch.zeros_like(kernel)
        state["momentum"].lerp_(kernel.grad, 1 - MOMENTUM)
        direction = kernel.grad.lerp(state["momentum"], MOMENTUM).flatten(1)
        return direction.div_(direction.norm() + 1e-12).to(self._dtype)


def orthogonalise(matrices: Tensor) -> Tensor:
    """Matrices (n, rows, columns) of norm 1 or less, to nearly orthogonal with rows of norm 1."""
    rows, columns = matrices.shape[1:]
    if rows > columns:
        return orthogonalise(matrices.mT).mT.contiguous() * (rows / columns) ** 0.5
    a, b, c = _COEFFICIENTS
    for _ in range(_ROUNDS):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=a)
    return matrices
