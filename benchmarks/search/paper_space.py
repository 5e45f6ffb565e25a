"""Random medium XiResOFA networks against YOLO12m, at 640, from energies measured on an H100.

python -m benchmarks.search.paper_space
"""

import pandas as pd

from benchmarks.search.h100 import DATA


def main() -> None:
    table = pd.read_csv(DATA / "energy.csv").merge(pd.read_csv(DATA / "models.csv"))
    for device, rows in table.query("scale == 'm' and size == 640").groupby("device"):
        yolo12m_mj = rows.query("family == 'yolo12'").net_mj.item()
        change = rows.query("family == 'xiresofa'").net_mj / yolo12m_mj - 1
        print(
            f"{device}: {len(change)} networks, mean {change.mean():+.1%}, "
            f"from {change.min():+.1%} to {change.max():+.1%}"
        )


if __name__ == "__main__":
    main()
