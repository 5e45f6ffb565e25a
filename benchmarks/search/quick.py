"""Times `optimize --quick`, which should take at most ten minutes on two cores.

python -m benchmarks.search.quick
"""

import subprocess
import sys
import tempfile
import time


def main() -> None:
    started_s = time.perf_counter()
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "xiyolo_host", "optimize", "--quick", "--out", out]
        subprocess.run(command, check=True)
    print(f"{(time.perf_counter() - started_s) / 60:.1f} minutes")


if __name__ == "__main__":
    main()
