"""Checks and runs each NAME.onnx in a folder on the float32 inputs in NAME.in: python run.py FOLDER

Prints JSON: for each model its metadata, and its logits with and without graph optimisation and one input at a time.
"""
import json
import pathlib
import sys

import numpy as np
import onnx
import onnxruntime as ort

results = {}
for path in pathlib.Path(sys.argv[1]).glob("*.onnx"):
    onnx.checker.check_model(path, full_check=True)
    logits = {}
    for level in "ORT_DISABLE_ALL", "ORT_ENABLE_ALL":
        options = ort.SessionOptions()
        options.graph_optimization_level = getattr(ort.GraphOptimizationLevel, level)
        options.intra_op_num_threads = 1
        session = ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        images = np.fromfile(path.with_suffix(".in"), "<f4").reshape(-1, *session.get_inputs()[0].shape[1:])
        logits[level] = session.run(["logits"], {"images": images})[0]
    logits["alone"] = np.array([session.run(["logits"], {"images": image[None]})[0] for image in images])
    results[path.stem] = {
        "metadata": session.get_modelmeta().custom_metadata_map,
        "logits": {name: values.ravel().tolist() for name, values in logits.items()},
    }
json.dump(results, sys.stdout)
