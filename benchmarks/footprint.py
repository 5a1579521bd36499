"""A command's wall time, and the peak memory of all its processes together.

python -m benchmarks.footprint corruptbench run usps
"""

import subprocess
import sys
import time
from contextlib import suppress

import psutil


def memory_in_use(root: psutil.Process) -> int:
    """Proportional set size where there is one, so that shared pages count once."""
    total = 0
    with suppress(psutil.Error):
        for process in [root, *root.children(recursive=True)]:
            info = process.memory_full_info()
            total += getattr(info, "pss", info.rss)
    return total


def main() -> None:
    start, peak = time.perf_counter(), 0
    command = psutil.Popen(sys.argv[1:])
    while command.poll() is None:
        peak = max(peak, memory_in_use(command))
        with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
            command.wait(0.25)
    print(f"{time.perf_counter() - start:.2f} s, {peak / 2**30:.2f} GiB", file=sys.stderr)
    sys.exit(command.returncode)


if __name__ == "__main__":
    main()
