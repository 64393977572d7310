"""Seconds from `lab replay --lineage journal` to its page, in a new home with an empty cache."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request

RUNS = 5
LAB = [sys.executable, "-m", "lab"]


def seconds_to_page() -> float:
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"LAB_HOME": f"{folder}/home", "LAB_CACHE": f"{folder}/cache"}
        began = time.monotonic()
        command = [*LAB, "replay", "--lineage", "journal"]
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as replay:
            try:
                assert replay.stderr
                url = next(line.split()[-1] for line in replay.stderr if "The page is at" in line)
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).read()
                return time.monotonic() - began
            finally:
                replay.kill()
                subprocess.run([*LAB, "down"], env=environment, capture_output=True, check=True)


if __name__ == "__main__":
    times = [seconds_to_page() for _ in range(RUNS)]
    print(f"median {statistics.median(times):.2f} s, from {min(times):.2f} to {max(times):.2f}")
