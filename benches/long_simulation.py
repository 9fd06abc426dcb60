"""The memory of a simulation as its trials go by: python benches/long_simulation.py [TRIALS]"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from joblib.externals.loky import get_reusable_executor

import knockwise as kw


def measure(trials: int) -> None:
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        options = {"amplitude": 4, "draws": 1, "record": Path(folder, "trials.jsonl"), "rng": 0}
        kw.simulate(kw.designs.AR1(50, 10), trials=trials, **options)
    get_reusable_executor(reuse=True).shutdown()
    own, worker = (
        resource.getrusage(who).ru_maxrss / 1e3
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    seconds = time.perf_counter() - start
    print(
        f"{trials:,} trials: {seconds:.1f} s; at most {own:.0f} MB, and {worker:.0f} MB in a worker"
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(int(sys.argv[1]))
    else:
        for count in 1000, 100_000:
            subprocess.run([sys.executable, __file__, str(count)], check=True)
