"""A budget in mJ. The model that a relative budget names is predicted, or else measured.

That model takes the classes of the genome `like` and, if it is a baseline with no @SIZE, its size.
A built-in genome takes the strides that the `data` call for.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from xiyolo_estimator.estimator import Estimator, Prediction
from xiyolo_estimator.op_table import OpTable
from xiyolo_estimator.samples import Sample
from xiyolo_host.models import is_tflite, prepare_model
from xiyolo_search.networks.baselines import Baseline
from xiyolo_search.networks.genome import Genome
from xiyolo_search.networks.loading import load_network
from xiyolo_search.search.budget import energy_source, parse_budget
from xiyolo_search.search.space_features import table_of

if TYPE_CHECKING:
    from xiyolo_host.optimizing.bench import Measurements

Say = Callable[[str], None]


def predicted_budget_mj(
    budget: str | float, like: Genome, data: Path | None, estimator: Estimator, say: Say
) -> float:
    return _budget_mj(
        budget, like, data, lambda name, table, _: estimator.predict({name: table})[0], say
    )


def measured_budget_mj(
    budget: str | float, like: Genome, data: Path, measurements: "Measurements", say: Say
) -> float:
    def measured(name: str, table: OpTable, size: str | None) -> Sample:
        # Files of two precisions may have the same ops.
        content = prepare_model(name).sha256 if is_tflite(name) else table
        reference = measurements.of_model(name, content, data=data, size=size)
        if reference.split:
            say(f"Warning: {name} ran partly on the CPU, and the budget is a share of that run.")
        return reference.sample

    return _budget_mj(budget, like, data, measured, say)


def _budget_mj(
    budget: str | float,
    like: Genome,
    data: Path | None,
    energy_of: Callable[[str, OpTable, str | None], Prediction | Sample],
    say: Say,
) -> float:
    amount, name = parse_budget(budget)
    if name is None:
        return amount
    table, size = _table_and_size(name, like, data)
    energy = energy_of(name, table, size)
    source = energy_source(energy)
    if energy.net_mj_low is not None and energy.net_mj_high is not None:
        source = f"from {energy.net_mj_low:.3g} to {energy.net_mj_high:.3g}, {source}"
    say(
        f"Budget: {amount * energy.net_mj:.4g} mJ, which is {amount:g} x {name}"
        f"{f' at {size}' if size else ''} ({energy.net_mj:.4g} mJ, {source})."
    )
    return amount * energy.net_mj


def _table_and_size(name: str, like: Genome, data: Path | None) -> tuple[OpTable, str | None]:
    if is_tflite(name):
        return prepare_model(name).op_table, None
    network = load_network(name, classes=like.classes)
    if isinstance(network.architecture, Baseline) and not network.trained:
        network = load_network(name, classes=like.classes, size=like.size)
    elif network.built_in_name and data:
        from xiyolo_search.datasets import load_dataset  # slow, and `scale` has no data

        own_size = network.architecture.size
        network = load_network(name, size=own_size, dataset=load_dataset(data))
    height, width = network.architecture.size  # beside data, one number would not be a square
    return table_of(network.architecture), f"{width}x{height}"
