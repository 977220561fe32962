"""ONNX Runtime's side of bench/deploy: python peer.py FOLDER THREADS

The folder holds unpruned.onnx, exported.onnx and the float32 test images. The first line of output lists the
ways to run and to load them. Each line of input, WAY SECONDS, is then answered with the mean seconds of a call.

The loops call the extension module directly, past the checks of the Python wrapper, on arguments made beforehand.
"""
import itertools
import json
import pathlib
import sys
import time

import numpy as np
import onnx
import onnxruntime as ort

LARGE = 1000
folder, threads = pathlib.Path(sys.argv[1]), sorted({1, int(sys.argv[2])})


def open_session(model, count, optimised=False, save=""):
    options = ort.SessionOptions()
    levels = ort.GraphOptimizationLevel
    options.graph_optimization_level = levels.ORT_DISABLE_ALL if optimised else levels.ORT_ENABLE_ALL
    options.intra_op_num_threads, options.optimized_model_filepath = count, str(save)
    options.log_severity_level = 3  # saving warns that the result suits only this CPU
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    return ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def bind(session, x, y):
    binding = session.io_binding()
    binding.bind_cpu_input("images", x)
    binding.bind_output("logits", "cpu", 0, np.float32, y.shape, y.ctypes.data)
    return binding


# Each of these makes a lap ready. A lap returns its number of calls and the seconds that they took.


def plain(session, laps, _):
    run, names = session._sess.run, ["logits"]
    feeds = itertools.cycle([[{"images": x} for x in lap] for lap in laps])

    def lap():
        todo, start = next(feeds), time.perf_counter()
        for feed in todo:
            run(names, feed, None)
        return len(todo), time.perf_counter() - start

    return lap


def bound(session, laps, y):
    run = session._sess.run_with_iobinding
    bindings = itertools.cycle([[bind(session, x, y)._iobinding for x in lap] for lap in laps])

    def lap():
        todo, start = next(bindings), time.perf_counter()
        for binding in todo:
            run(binding, None)
        return len(todo), time.perf_counter() - start

    lap.keeps = laps, y  # the bindings only point at them
    return lap


def copied(session, laps, y):
    run, buffer = session._sess.run_with_iobinding, np.empty_like(laps[0][0])
    binding, target = bind(session, buffer, y)._iobinding, memoryview(buffer).cast("B")
    sources = itertools.cycle([[memoryview(x).cast("B") for x in lap] for lap in laps])

    def lap():
        todo, start = next(sources), time.perf_counter()
        for source in todo:
            target[:] = source
            run(binding, None)
        return len(todo), time.perf_counter() - start

    lap.keeps = y
    return lap


def loading(model, optimised):
    def lap():
        start = time.perf_counter()
        _session = open_session(model, 1, optimised)  # freed after the clock is read
        return 1, time.perf_counter() - start

    return lap


def timed(lap, seconds):
    for length in seconds / 4, seconds:  # the first warms up
        calls, taken = 0, 0
        while calls == 0 or taken < length:
            more, longer = lap()
            calls, taken = calls + more, taken + longer
    return taken / calls


ways, laps_by_way = [], []


def offer(graph, batch, settings, lap):
    ways.append({"graph": graph, "batch": batch, "settings": settings})
    laps_by_way.append(lap)


for graph in "unpruned", "exported":
    model, saved = (folder / f"{graph}.onnx").read_bytes(), folder / f"{graph}-optimised.onnx"
    onnx.checker.check_model(model, full_check=True)
    session = open_session(model, 1, save=saved)
    images = np.fromfile(folder / "images", "<f4").reshape(-1, *session.get_inputs()[0].shape[1:])
    batches = [images[i : i + LARGE] for i in range(0, len(images), LARGE)]
    offer(graph, 0, "optimised as it loads", loading(model, False))
    offer(graph, 0, "optimised beforehand", loading(saved.read_bytes(), True))
    for count in threads:
        session = open_session(model, count)
        for batch, laps, methods in (
            (1, [list(images[:LARGE, None])], (plain, bound, copied)),
            (LARGE, [[x] for x in batches if len(x) == LARGE], (plain, bound)),
        ):
            for method in methods:
                how = {plain: "run", bound: "a binding for each input", copied: "one binding"}[method]
                y = np.empty((batch, session.get_outputs()[0].shape[1]), "f")
                offer(graph, batch, f"threads: {count}, {how}", method(session, laps, y))

logits = np.concatenate([session.run(["logits"], {"images": x})[0] for x in batches])  # the last session is the export's
about = f"ONNX Runtime {ort.__version__}, onnx {onnx.__version__}, Python {sys.version.split()[0]}"
print(json.dumps({"about": about, "ways": ways, "logits": logits.ravel().tolist()}), flush=True)
for line in sys.stdin:
    way, seconds = line.split()
    print(timed(laps_by_way[int(way)], float(seconds)), flush=True)
