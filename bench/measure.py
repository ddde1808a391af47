"""Runs a command, and adds its wall time and peak memory to the JSON object that it prints.

A child inherits its parent's peak memory, so this parent imports as little as possible.
"""

import json
import resource
import subprocess
import sys
import time

start = time.perf_counter()
stdout = subprocess.run(sys.argv[1:], check=True, stdout=subprocess.PIPE, text=True).stdout
wall = time.perf_counter() - start
max_rss = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
mib = max_rss / (2**20 if sys.platform == "darwin" else 2**10)
print(json.dumps({**json.loads(stdout.splitlines()[-1]), "wall": wall, "mib": mib}))
