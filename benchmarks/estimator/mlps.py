"""The paper's two estimators, rebuilt from its figures. All seeds train at once, as one batch.

The paper's layer sizes and schedule are not public. Both MLPs are given each device's true
range of costs, to scale by, which our estimator is not.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
import torch

from benchmarks.estimator.tasks import Rows, Task
from benchmarks.estimator.trials import Outcome, Trial
from xiyolo_estimator.arrays import Floats

_WIDTH = 64
_BATCH = 64
_PRETRAINING = (1000, 3e-3)  # steps, learning rate
_ADAPTATION = (100, 1e-3)

Layers = list[torch.Tensor]
"""Each is (seeds, inputs + 1, outputs), with the bias as its last row."""


def two_stage_mlp(trials: Sequence[Trial], samples: int) -> Iterator[Outcome]:
    """f_base(a) is fitted on the sources and frozen; r(a, h) alone adapts to the target."""
    return _adapted(tuple(trials), samples, two_stage=True)


def joint_mlp(trials: Sequence[Trial], samples: int) -> Iterator[Outcome]:
    """One network on (a, h), fitted on the sources and then tuned whole."""
    return _adapted(tuple(trials), samples, two_stage=False)


def _new_layers(seeds: int, inputs: int) -> Layers:
    widths = pairwise([inputs, _WIDTH, _WIDTH, 1])
    return [(2 * torch.rand(seeds, ins + 1, outs) - 1) / ins**0.5 for ins, outs in widths]


def _run(layers: Layers, x: torch.Tensor) -> torch.Tensor:
    for index, layer in enumerate(layers):
        x = torch.baddbmm(layer[:, -1:], x.relu() if index else x, layer[:, :-1])
    return x[..., 0]


def _trained(layers: Layers, x: torch.Tensor, y: torch.Tensor, steps: int, rate: float) -> Layers:
    layers = [layer.clone().requires_grad_() for layer in layers]
    optimiser = torch.optim.Adam(layers, rate, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for _ in range(steps):
        rows = torch.randperm(y.shape[1])[:_BATCH]
        optimiser.zero_grad()
        (_run(layers, x[:, rows]) - y[:, rows]).square().mean(dim=1).sum().backward()
        optimiser.step()
        schedule.step()
    return [layer.detach() for layer in layers]


def _scaled(task: Task, costs: Floats) -> tuple[torch.Tensor, Callable[[Floats], Floats]]:
    """A device's costs from 0 to 1, and the way back."""
    forth, back = (np.log, np.exp) if task.networks.span_decades else (np.asarray, np.asarray)
    low, high = np.nanmin(forth(costs)), np.nanmax(forth(costs))
    scaled = torch.tensor((forth(costs) - low) / (high - low), dtype=torch.float32)
    return scaled, lambda values: back(low + values * (high - low))


def _inputs(task: Task, rows: Rows, device: int) -> torch.Tensor:
    """The encodings, then the device as a one-hot in which the target comes last."""
    encodings = torch.tensor(task.networks.encodings[rows], dtype=torch.float32)
    one_hot = torch.eye(len(task.sources) + 1)[device].expand(*rows.shape, -1)
    return torch.cat([encodings, one_hot], dim=-1)


def _base_output(base: Layers, x: torch.Tensor) -> torch.Tensor | float:
    return _run(base, x[..., : base[0].shape[1] - 1]) if base else 0.0


@cache
def _pretrained(trials: tuple[Trial, ...], two_stage: bool) -> tuple[Layers, Layers]:
    torch.manual_seed(0)
    task, pools = trials[0].task, np.array([trial.pool for trial in trials])
    x = torch.cat([_inputs(task, pools, device) for device in range(len(task.sources))], dim=1)
    y = torch.cat([_scaled(task, costs)[0][pools] for costs in task.sources.values()], dim=1)
    base: Layers = []
    if two_stage:
        width = task.networks.encodings.shape[1]
        base = _trained(_new_layers(len(trials), width), x[..., :width], y, *_PRETRAINING)
    rest = _new_layers(len(trials), x.shape[-1])
    return base, _trained(rest, x, y - _base_output(base, x), *_PRETRAINING)


def _adapted(trials: tuple[Trial, ...], samples: int, two_stage: bool) -> Iterator[Outcome]:
    task = trials[0].task
    base, rest = _pretrained(trials, two_stage)
    scaled, unscale = _scaled(task, task.costs)
    rows = np.array([trial.order[:samples] for trial in trials])
    x = _inputs(task, rows, -1)
    rest = _trained(rest, x, scaled[rows] - _base_output(base, x), *_ADAPTATION)
    x = _inputs(task, np.array([trial.test for trial in trials]), -1)
    predicted = unscale((_base_output(base, x) + _run(rest, x)).numpy())
    return map(Trial.outcome, trials, predicted)
