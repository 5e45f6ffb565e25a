"""A weight store with its optimisers and moving average: one step of learning at a time."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from xiyolo_search.networks.graph import Graph, Op
from xiyolo_search.networks.weights import NORM_STATISTICS, Weights, slice_weights
from xiyolo_search.training.assigner import Targets
from xiyolo_search.training.batches import Batch
from xiyolo_search.training.hardware import best_device, fastest_dtype, to_input, to_numpy, to_torch
from xiyolo_search.training.interpreter import run_to_logits
from xiyolo_search.training.loss import detection_loss
from xiyolo_search.training.muon import Muon

WEIGHT_DECAY = 0.02
ADAM_RATE_SHARE = 0.5
MAX_GRADIENT_NORM = 10.0


class WeightStore(nn.Module):
    """The torch module of a network, or of a supernet: it runs any graph that its weights nest."""

    def __init__(self, convs: Mapping[str, Op], weights: dict[str, Tensor]) -> None:
        super().__init__()
        self._convs = convs
        self.learned = {
            name: nn.Parameter(weights[name])
            for name in sorted(weights)
            if not name.endswith(NORM_STATISTICS)
        }
        self._registered = nn.ParameterList(self.learned.values())
        self._weights = weights | self.learned

    def forward(self, graph: Graph, images: Tensor) -> list[Tensor]:
        # BatchNorm's statistics are left alone: they are measured afresh for the averaged weights.
        weights = slice_weights(self._weights, self._convs, graph)
        return run_to_logits(graph, weights, images, norm_momentum=0.0)


class Learner:
    def __init__(
        self, convs: Mapping[str, Op], weights: Weights, *, distributed: bool, supernet: bool
    ) -> None:
        self.device = best_device()
        self._dtype = fastest_dtype(self.device)
        store = WeightStore(convs, to_torch(weights, self.device))
        self._learned = store.learned
        self._average = to_torch(weights, self.device)
        self._module: nn.Module = store
        if distributed:
            self._module = nn.parallel.DistributedDataParallel(
                store, find_unused_parameters=supernet
            )
        # Muon suits the dense kernels inside the network. Adam takes the rest.
        dense = {f"{name}.weight" for name, op in convs.items() if op.groups == 1 and not op.bias}
        kernels = [weight for name, weight in self._learned.items() if name in dense]
        others = [weight for name, weight in self._learned.items() if name not in dense]
        self._optimisers = {
            "muon": Muon(kernels, WEIGHT_DECAY, self._dtype),
            "adam": torch.optim.Adam(others, betas=(0.9, 0.99), fused=True),
        }
        self._scaler = torch.amp.GradScaler(self.device.type, enabled=self._dtype == torch.float16)

    def step(self, graph: Graph, batch: Batch, rate: float, average_weight: float) -> Tensor:
        """Learn from one batch, and return the terms of its loss."""
        targets = Targets(*(each.to(self.device, non_blocking=True) for each in batch.targets))
        logits = self._module(graph, to_input(batch.images, self.device, self._dtype))
        losses = detection_loss(logits[0], logits[1], targets, graph.size, graph.strides)
        self._module.zero_grad()
        self._scaler.scale(losses.sum()).backward()
        for optimiser in self._optimisers.values():
            self._scaler.unscale_(optimiser)
        nn.utils.clip_grad_norm_(self._learned.values(), MAX_GRADIENT_NORM)
        for name, optimiser in self._optimisers.items():
            optimiser.param_groups[0]["lr"] = rate * (ADAM_RATE_SHARE if name == "adam" else 1)
            self._scaler.step(optimiser)
        self._scaler.update()
        with torch.no_grad():
            averages = [self._average[name] for name in self._learned]
            torch._foreach_lerp_(averages, list(self._learned.values()), average_weight)
        return losses.detach()

    def averaged_weights(self) -> Weights:
        return to_numpy(self._average)

    def state(self) -> Weights:
        """The averaged weights under their own names, and all else that `restore` needs."""
        tensors = self._average | {f"learned/{name}": each for name, each in self._learned.items()}
        for kind, optimiser in self._optimisers.items():
            for index, entries in optimiser.state_dict()["state"].items():
                tensors |= {f"{kind}/{index}/{key}": each for key, each in entries.items()}
        return to_numpy(tensors)

    def restore(self, state: Weights) -> None:
        tensors = to_torch(state, self.device)
        self._average = {name: tensors[name] for name in self._average}
        for name, weight in self._learned.items():
            weight.detach().copy_(tensors[f"learned/{name}"])
        for kind, optimiser in self._optimisers.items():
            entries: dict[int, dict[str, Tensor]] = {}
            for name, tensor in tensors.items():
                if name.startswith(f"{kind}/"):
                    _, index, key = name.split("/")
                    entries.setdefault(int(index), {})[key] = tensor
            optimiser.load_state_dict(optimiser.state_dict() | {"state": entries})
