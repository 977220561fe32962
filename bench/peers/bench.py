"""Times one peer on one workload: python bench.py torch|torch-compile|jax WORKLOAD [SECONDS]

A workload is a key of models.WORKLOADS, which other sizes may follow: lenet5:batch=7,widths=22x50x300.
Prints one line of JSON with the median time of a step. compare/measure.go times the Go side likewise.
"""
import argparse
import json
import math
import statistics
import time

import numpy as np
from backends import Jax, Torch
from models import workload


def times(step, steps, seconds):
    """Times at least that many steps, for at least that long."""
    taken, end = [], time.perf_counter() + seconds
    while len(taken) < steps or time.perf_counter() < end:
        start = time.perf_counter()
        value = step()
        taken.append(time.perf_counter() - start)
        if not math.isfinite(value):
            raise SystemExit(f"a step returned {value}")
    return taken


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("peer", choices=["torch", "torch-compile", "jax"])
parser.add_argument("workload")
parser.add_argument("seconds", type=float, nargs="?", default=3)
args = parser.parse_args()

model, batch, trains = workload(args.workload)
be = Jax() if args.peer == "jax" else Torch(args.peer == "torch-compile").tune()
rng = np.random.default_rng(0)
x = rng.random((batch, *model.shape), dtype="float32") ** 4
step = be.trainer(model, x, rng.integers(10, size=batch, dtype="int32")) if trains else be.inferrer(model, x)
times(step, 1, 0)  # compiles
times(step, 3, args.seconds / 4)  # warms up
print(json.dumps({"seconds": statistics.median(times(step, 5, args.seconds)), "about": be.about}))
