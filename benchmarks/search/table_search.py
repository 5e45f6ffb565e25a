"""Our search against random search, TPE and NSGA-II, on NAS-Bench-201 with known energy.

python -m benchmarks.search.table_search [--no-rivals]
"""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.search.tables import PERCENTILES, Table, problem_of, read_table, task_options
from xiyolo_search.search.ascent import Effort, ascend


def ours(
    table: Table, budget_mj: float, evaluations: int, seed: int, by_stage: bool = True
) -> list[int]:
    problem = problem_of(table, budget_mj, lambda rows: (table.energy_mj[rows],) * 2)
    starts = table.starting_rows(budget_mj, seed)
    scored = {tuple(table.genes[row].tolist()): table.accuracy[row] for row in starts}
    effort = Effort(evaluations, by_stage=by_stage, seed=seed)
    scores = ascend(problem, table.evaluate, effort, (0.0,), scored)
    return table.rows(np.array(list(scores))).tolist()


def random_search(table: Table, budget_mj: float, evaluations: int, seed: int) -> list[int]:
    rows = table.starting_rows(budget_mj, seed)
    others = np.setdiff1d(np.flatnonzero(table.energy_mj <= budget_mj), rows)
    return [*rows, *np.random.default_rng(seed).permutation(others)][:evaluations]


def main() -> None:
    parser = task_options(__doc__)
    parser.add_argument("--no-rivals", action="store_true", help="Optuna takes most of the time.")
    arguments = parser.parse_args()
    methods = {"ours": (ours, 100), "ours, global": (partial(ours, by_stage=False), 100)}
    if not arguments.no_rivals:
        from benchmarks.search.rivals import nsga2, tpe

        methods |= {rival.__name__: (rival, 200) for rival in (random_search, tpe, nsga2)}
    records = []
    for task in arguments.tasks:
        table = read_table(task, arguments.data)
        for percentile in PERCENTILES:
            budget_mj = table.budget_mj(percentile)
            for name, (method, evaluations) in methods.items():
                for seed in arguments.seeds:
                    rows = method(table, budget_mj, evaluations, seed)
                    records += [
                        {
                            "case": f"{task} p{percentile}",
                            "method": f"{name} at {count}",
                            "regret": table.regret(rows[:count], budget_mj),
                        }
                        for count in {100, evaluations}
                    ]
    print("Mean regret, in points of accuracy")
    regret = pd.DataFrame(records).pivot_table("regret", "method", "case", margins=True)
    print(regret.drop("All").round(3).to_string())


if __name__ == "__main__":
    main()
