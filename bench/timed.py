"""Runs a command and prints its time and peak memory as JSON.

A child's peak starts from its parent's, so the benchmark measures through this small process.
"""

import json
import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    with subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE) as child:
        assert child.stdout
        child.stdout.readline()
        first = time.perf_counter() - start
        while child.stdout.read(1 << 16):
            pass
    seconds = time.perf_counter() - start
    if child.returncode != 0:
        raise SystemExit(f"{sys.argv[1]} ended with status {child.returncode}")
    peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6
    print(json.dumps({"seconds": seconds, "first_s": first, "peak_mb": peak_mb}))
