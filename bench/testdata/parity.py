"""Replays one step of the Go side through models.py, in float64: python parity.py WORKLOAD IN OUT

IN is a safetensors file with images, labels, the Go side's parameters, and its draws noise/KIND/0, 1, ...
OUT gets the result and, under each parameter's Go name, its gradient. If IN has a number of steps,
OUT also gets what that many steps of the optimiser leave: move/NAME, and the moments adam/m/NAME and adam/v/NAME.
"""
import json
import math
import sys

import numpy as np
import torch
from backends import Torch
from models import APCN2, SBLWTA, Best, workload


def load(path):
    with open(path, "rb") as f:
        header, data = json.loads(f.read(int.from_bytes(f.read(8), "little"))), f.read()
    header.pop("__metadata__", None)
    values = lambda t: np.frombuffer(data[slice(*t["data_offsets"])], "<f4").reshape(t["shape"])
    return {name: torch.tensor(values(t), dtype=torch.float64) for name, t in header.items()}


def save(path, tensors):
    header, data = {}, bytearray()
    for name, t in tensors.items():
        header[name] = {"dtype": "F32", "shape": list(t.shape), "data_offsets": [len(data), len(data) + 4 * t.numel()]}
        data += t.detach().numpy().astype("<f4").tobytes()
    header = json.dumps(header).encode()
    with open(path, "wb") as f:
        f.write(len(header).to_bytes(8, "little") + header + data)


def apcn_sources(name):
    """The Go parameters that make up one of models.APCN2's, and the axis that joins them."""
    layer, _, kind = name.partition(".")
    scopes = {
        "init": "level0/state/init", "init_low": "level1/state/init",
        "Fs": "level0/state/update", "Fa": "level0/action/update",
        "rho_s": "level0/state/feedback", "rho_a": "level0/action/feedback",
        "where": "level0/policy/where", "what": "level0/action/option",
        "hyper_s3": "level0/state/hyper/update", "task0": "task", "task1": "task/0", "task2": "task/1",
    }
    mlps = {"hyper_s": "level0/state/hyper", "hyper_a": "level0/action/hyper", "D": "level1/state/decoder", "Dref": "level0/state/decoder"}
    if name in ("base_top", "base_low"):
        return [f"level{int(name == 'base_low')}/policy/baseline"], 0
    if name == "task0.w":
        return ["task/read0", "task/read1"], 0
    if layer == "hyper_a3":
        return [f"level0/action/hyper/{part}/{kind}" for part in ("update", "where")], -1
    return [f"{scopes.get(layer) or mlps[layer[:-1]] + '/' + layer[-1]}/{kind}"], 0


def best_sources(name):
    """Likewise for models.Best, which shares some names with APCN2."""
    layer, _, kind = name.partition(".")
    scope, slash, part = layer.partition("/")
    scopes = {"fs": "level0/state/hyper/update", "first": "level0/state/first", "whole": "level0/state/draw", "part": "level1/state/draw"}
    return ([f"{scopes[scope]}{slash}{part}/{kind}"], 0) if scope in scopes else apcn_sources(name)


def sblwta_sources(name):
    """Likewise for models.SBLWTA, whose layers Go numbers in one series."""
    layer, _, kind = name.partition(".")
    index = int(layer[-1]) + (len(model.convs) if layer.startswith("fc") else 0)
    return [f"{index}/{'mean' if kind == 'mu' else kind}"], 0


def train(steps):
    """Takes steps as the timed trainer does."""
    weights = {name: w.detach().clone().requires_grad_() for name, w in p.items()}
    update, moments = be.optimiser(model, weights)
    for _ in range(steps):
        model.loss(be, weights, images, labels).backward()
        update()
    for name, w in weights.items():
        (source,), _ = sources_of(name)
        for kind, tensor in zip(("move", "adam/m", "adam/v"), (w - p[name], *moments(name))):
            if tensor is not None:
                yield f"{kind}/{source}", tensor


def replay(kind):
    def draw(shape):
        noise = given.pop(f"noise/{kind}/{next(serials)}")
        assert noise.numel() == math.prod(shape), f"a {kind} draw has shape {noise.shape} in Go, and {shape} here"
        return noise.reshape(shape)

    serials = iter(range(len(given)))
    return draw


torch.set_default_dtype(torch.float64)
model, batch, trains = workload(sys.argv[1])
given, be = load(sys.argv[2]), Torch(compiled=False)
be.normal, be.uniform, be.logistic = map(replay, ("Normal", "Uniform", "Logistic"))
images, labels = given.pop("images").reshape(batch, *model.shape), given.pop("labels").long()
steps = int(given.pop("steps", 0))

p, leaves, sources_of = {}, {}, {APCN2: apcn_sources, Best: best_sources, SBLWTA: sblwta_sources}[type(model)]
for name, (shape, _, _) in model.spec().items():
    if trains or not name.startswith("base_"):
        sources, axis = sources_of(name)
        leaves |= {source: given.pop(source).requires_grad_() for source in sources}
        p[name] = torch.cat([leaves[source] for source in sources], axis).reshape(shape)

result = model.loss(be, p, images, labels) if trains else model.infer(be, p, images)
assert not given, f"models.py has no use for {sorted(given)}"
gradients = dict(zip(leaves, torch.autograd.grad(result, list(leaves.values())))) if trains else {}
save(sys.argv[3], {"result": result, **gradients, **dict(train(steps) if steps else ())})
