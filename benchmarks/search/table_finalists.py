"""The whole method on NAS-Bench-201: 20 energy samples, 100 evaluations, 5 measured finalists.

python -m benchmarks.search.table_finalists
"""

import numpy as np
import pandas as pd

from benchmarks.search.tables import (
    PERCENTILES,
    TASK_SHAPES,
    Table,
    problem_of,
    read_table,
    task_options,
)
from xiyolo_estimator.nas_bench import features_of_cells
from xiyolo_estimator.regressor import CostRegressor
from xiyolo_estimator.selection import most_informative
from xiyolo_search.search.ascent import Effort, ascend
from xiyolo_search.search.finalists import FINALIST_CAUTIONS, finalists
from xiyolo_search.search.problem import Candidate

_SAMPLES, _POOL = 20, 300


def winner_row(table: Table, features: np.ndarray, budget_mj: float, seed: int) -> int | None:
    """The best finalist that was measured within the budget. No second round is allowed."""
    pool = np.random.default_rng(seed).choice(len(features), _POOL, replace=False)
    measured = pool[most_informative(features[pool], _SAMPLES)].tolist()
    regressor = CostRegressor().fit(features[measured], table.energy_mj[measured])
    low, high = regressor.predict_interval(features)

    def predicted(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.sqrt(low[rows] * high[rows]), high[rows]

    problem = problem_of(table, budget_mj, predicted)
    scores = ascend(problem, table.evaluate, Effort(100, seed=seed), FINALIST_CAUTIONS[:-1])
    scored_rows = table.rows(np.array(list(scores)))
    met_budget: dict[Candidate, bool] = {}
    for candidate in finalists(problem, scores, met_budget):
        measured.append(int(table.rows(candidate)))
        met_budget[candidate] = table.energy_mj[measured[-1]] <= budget_mj
        regressor.fit(features[measured], table.energy_mj[measured])
        low[scored_rows], high[scored_rows] = regressor.predict_interval(features[scored_rows])
    met = [candidate for candidate, within in met_budget.items() if within]
    return int(table.rows(max(met, key=scores.get))) if met else None


def main() -> None:
    arguments = task_options(__doc__).parse_args()
    records = []
    for task in arguments.tasks:
        table = read_table(task, arguments.data)
        features = features_of_cells(table.cells, *TASK_SHAPES[task])
        for percentile in PERCENTILES:
            budget_mj = table.budget_mj(percentile)
            for seed in arguments.seeds:
                row = winner_row(table, features, budget_mj, seed)
                records.append(
                    {
                        "case": f"{task} p{percentile}",
                        "within budget, %": 100 * (row is not None),
                        "regret, points": np.nan if row is None else table.regret([row], budget_mj),
                    }
                )
    print(pd.DataFrame(records).groupby("case").mean().round(2).to_string())


if __name__ == "__main__":
    main()
