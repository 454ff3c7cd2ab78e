"""Run a command, and print its wall seconds, CPU seconds and peak bytes as JSON.

A child's peak memory starts at its parent's, so this parent process imports as little as possible.
"""

import json
import resource
import subprocess
import sys
from time import perf_counter

if __name__ == "__main__":
    started = perf_counter()
    process = subprocess.run(sys.argv[1:], stdout=sys.stderr)
    seconds, usage = perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps([seconds, usage.ru_utime + usage.ru_stime, peak]))
    sys.exit(process.returncode)
