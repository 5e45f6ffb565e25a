"""Optuna's samplers on a table. Each returns the rows it evaluated, in order."""

import numpy as np
import optuna

from benchmarks.search.tables import EDGES, OPS, Table

_EDGES = {
    f"edge{edge}": optuna.distributions.CategoricalDistribution(range(len(OPS)))
    for edge in range(EDGES)
}


def tpe(table: Table, budget_mj: float, evaluations: int, seed: int) -> list[int]:
    return _run(optuna.samplers.TPESampler(seed=seed), table, budget_mj, evaluations, seed)


def nsga2(table: Table, budget_mj: float, evaluations: int, seed: int) -> list[int]:
    """Accuracy is its one objective, as every cell that it is given is feasible."""
    sampler = optuna.samplers.NSGAIISampler(population_size=10, seed=seed)
    return _run(sampler, table, budget_mj, evaluations, seed)


def _run(
    sampler: optuna.samplers.BaseSampler,
    table: Table,
    budget_mj: float,
    evaluations: int,
    seed: int,
) -> list[int]:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    rng = np.random.default_rng(seed)
    unseen = table.energy_mj <= budget_mj
    rows: list[int] = []

    def evaluate(row: int, sampler_notes: dict) -> None:
        rows.append(row)
        unseen[row] = False
        trial = optuna.trial.create_trial(
            params=dict(zip(_EDGES, table.genes[row].tolist(), strict=True)),
            distributions=_EDGES,
            value=table.accuracy[row],
            system_attrs=sampler_notes,
        )
        study.add_trial(trial)

    for row in table.starting_rows(budget_mj, seed):
        evaluate(row, {"NSGAIISampler:generation": 0})
    while len(rows) < evaluations:
        # The sampler is told of the cell that was evaluated, in place of the one it proposed.
        proposal = study.tell(study.ask(_EDGES), state=optuna.trial.TrialState.FAIL)
        open_rows = np.flatnonzero(unseen)
        distance = (table.genes[open_rows] != [proposal.params[e] for e in _EDGES]).sum(axis=1)
        evaluate(rng.choice(open_rows[distance == distance.min()]), proposal.system_attrs)
    return rows
