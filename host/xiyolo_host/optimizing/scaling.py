"""The whole job of `scale`: a genome's n, s and m, or its largest scale within each budget."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xiyolo_estimator.errors import UsageError, XiyoloError
from xiyolo_estimator.estimator import Estimator, Prediction
from xiyolo_host.optimizing.keeping import write_keeping_earlier
from xiyolo_host.optimizing.reference import Say, predicted_budget_mj
from xiyolo_search.networks.architecture import build_graph
from xiyolo_search.networks.genome import Genome, format_genome
from xiyolo_search.networks.loading import load_network
from xiyolo_search.networks.weights import parameter_count
from xiyolo_search.search.budget import energy_source, rounded_up
from xiyolo_search.search.scaling import SCALE_STEPS, family, scaled
from xiyolo_search.search.space_features import table_of


@dataclass(frozen=True)
class Scaled:
    name: str
    genome: Genome
    file: Path
    predicted: Prediction | None

    def to_json(self) -> dict[str, Any]:
        energies = ("net_mj", "net_mj_low", "net_mj_high", "simulated")
        return {
            "name": self.name,
            "file": str(self.file),
            "size": str(self.genome.size),
            "parameters": parameter_count(build_graph(self.genome)),
            "macs": table_of(self.genome).macs,
            "energy_source": self.predicted and energy_source(self.predicted),
            **{name: getattr(self.predicted, name, None) for name in energies},
        }


def scale(
    model: str | Path,
    out: str | Path,
    budgets: Sequence[str | float] = (),
    estimator: str | Path | Estimator | None = None,
    say: Say = lambda _: None,
) -> list[Scaled]:
    """Write a genome file for each scale. Budgets are met at the estimator's upper bound."""
    genome = load_network(model).architecture
    if not isinstance(genome, Genome):
        raise UsageError(f"Only a XiYOLO genome can be scaled, and {model} is a baseline.")
    if isinstance(estimator, str | Path):
        estimator = Estimator.load(estimator)
    if not budgets:
        genomes = {name: scaled(genome, steps) for name, steps in SCALE_STEPS.items()}
    elif estimator is None:
        raise UsageError("--budget needs --estimator, to tell what each scale costs.")
    else:
        budgets_mj = [
            predicted_budget_mj(budget, genome, None, estimator, say) for budget in budgets
        ]
        genomes = _largest_within(genome, budgets_mj, estimator)
    scales = []
    for name, each in genomes.items():
        file = Path(out) / f"{name}.toml"
        write_keeping_earlier(file, format_genome(each), say)
        predicted = estimator.predict({name: table_of(each)})[0] if estimator else None
        scales.append(Scaled(name, each, file, predicted))
    return scales


def _largest_within(
    genome: Genome, budgets_mj: Sequence[float], estimator: Estimator
) -> dict[str, Genome]:
    members = family(genome)
    predictions = estimator.predict({str(i): table_of(each) for i, each in enumerate(members)})
    bounds_mj = [prediction.net_mj_high for prediction in predictions]
    chosen = {}
    for budget_mj in budgets_mj:
        within = [m for m, mj in zip(members, bounds_mj, strict=True) if mj <= budget_mj]
        if not within:
            raise XiyoloError(
                f"No scale of this genome is predicted to keep to {budget_mj:.4g} mJ. The least "
                f"that is feasible is --budget {rounded_up(min(bounds_mj)):g}."
            )
        chosen[f"{budget_mj:.4g}mJ"] = within[-1]
    return chosen
