"""Runs the two networks: a cheap gate over every token, then context for the few that pass."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from governance.detect.tagger.arrays import Flags, Floats, Indices
from governance.detect.tagger.cones import cones_under
from governance.detect.tagger.features import Features
from governance.detect.tagger.tokens import REACH

GATE_REACH = 3
_GATE_THRESHOLD = -0.5  # log odds, with misses weighted as in training
_BLOCK = 1 << 13  # tokens for each run of a network: few enough to stay in the processor's cache


class Networks:
    def __init__(self, folder: Path, vectors: NDArray[np.uint8]) -> None:
        self._vectors = vectors
        self._gate = _open_session(folder / "gate.onnx")
        self._context = _open_session(folder / "context.onnx")

    def classify(self, features: Features, taggable: Flags) -> tuple[Indices, Floats]:
        """The tokens that may be personal, and for each of them the probability of each label."""
        candidates, probabilities = [], []
        for start in range(REACH, len(taggable) - REACH, _BLOCK):
            block = slice(start - REACH, start + _BLOCK + REACH)
            forms = features.forms[block]
            chosen = self._pass_gate(features.rows, forms) + REACH
            chosen = chosen[taggable[block][chosen]]
            if len(chosen):
                candidates.append(chosen + block.start)
                probabilities.append(self._read_context(features.rows, forms, chosen))
        if not candidates:
            return np.empty(0, np.int64), np.empty((0, 0), np.float32)
        return np.concatenate(candidates), np.concatenate(probabilities)

    def _pass_gate(self, rows: Indices, forms: Indices) -> Indices:
        """Which tokens between the block's margins are, or stand next to, a likely finding."""
        margin = REACH - GATE_REACH - 1
        (scores,) = self._gate.run(None, self._inputs(rows, forms[margin:-margin]))
        likely = scores > _GATE_THRESHOLD
        return np.flatnonzero(likely[:-2] | likely[1:-1] | likely[2:])

    def _read_context(self, rows: Indices, forms: Indices, candidates: Indices) -> Floats:
        cones = cones_under(candidates, len(forms))
        reads = {f"reads{layer}": indices for layer, indices in enumerate(cones.reads)}
        (probabilities,) = self._context.run(None, self._inputs(rows, forms[cones.inputs]) | reads)
        return np.asarray(probabilities, np.float32)

    def _inputs(self, rows: Indices, forms: Indices) -> dict[str, NDArray[Any]]:
        """Each distinct form's vectors once, with two 4-bit numbers unpacked from every byte."""
        present = np.zeros(len(rows), np.bool_)
        present[forms] = True
        distinct = np.flatnonzero(present)
        rank = np.empty(len(rows), np.int64)
        rank[distinct] = np.arange(len(distinct))
        packed = self._vectors.take(rows.take(distinct, axis=0), axis=0).reshape(len(distinct), -1)
        return {"levels": np.hstack([packed >> 4, packed & 15]), "forms": rank[forms]}


def _open_session(path: Path) -> Any:
    # onnxruntime reports usage to its maker unless this is set before it is first imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime  # type: ignore[import-untyped, unused-ignore]

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # no two runs have the same shapes
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
