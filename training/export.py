"""Writes a trained model in the form that ships."""

import copy
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from governance.detect.tagger.cones import TAPS, cones_under
from governance.detect.tagger.features import SLOTS
from training.alphabet import build_alphabet
from training.model import TOP_LEVEL, VECTOR_WIDTH, Model


class _Shipped(nn.Module):
    """A network that takes the 4-bit levels as the tagger unpacks them."""

    def __init__(self, network: nn.Module, finish: nn.Module) -> None:
        super().__init__()
        self.network, self.finish = copy.deepcopy(network), finish
        first = next(layer for layer in self.network.modules() if isinstance(layer, nn.Linear))
        by_half = first.weight.data.view(-1, SLOTS, 2, VECTOR_WIDTH // 2).transpose(1, 2)
        first.bias.data -= first.weight.data.sum(1)
        first.weight.data = by_half.flatten(1) * (2 / TOP_LEVEL)

    def forward(self, levels: Tensor, *indices: Tensor) -> Tensor:
        return self.finish(self.network(levels.float(), *indices))


@torch.no_grad()
def export(model: Model, keys: np.ndarray, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(folder / "alphabet.npz", **build_alphabet()._asdict())
    np.save(folder / "keys.npy", keys)
    np.save(folder / "vectors.npy", _packed_vectors(model))

    levels = torch.zeros(5, SLOTS * VECTOR_WIDTH, dtype=torch.uint8)
    cones = cones_under(np.array([20, 21]), 50)
    inputs = {"levels": levels, "forms": torch.zeros(len(cones.inputs), dtype=torch.int64)}
    _write_onnx(_Shipped(model.gate, nn.Identity()), inputs, folder / "gate.onnx")
    inputs |= {f"reads{layer}": torch.from_numpy(cones.reads[layer]) for layer in range(len(TAPS))}
    _write_onnx(_Shipped(model.context, nn.Softmax(1)), inputs, folder / "context.onnx")


def _packed_vectors(model: Model) -> np.ndarray:
    with torch.autocast("cpu", torch.bfloat16):
        vectors = [model.table(rows) for rows in torch.arange(len(model.table)).split(10_000)]
    levels = ((torch.cat(vectors) + 1) * (TOP_LEVEL / 2)).round().to(torch.uint8).numpy()
    high, low = np.hsplit(levels, 2)
    return high << 4 | low


def _write_onnx(network: nn.Module, inputs: dict[str, Tensor], path: Path) -> None:
    torch.onnx.export(
        network.eval(),
        tuple(inputs.values()),
        path,
        input_names=list(inputs),
        output_names=["output"],
        dynamic_axes={name: {0: f"{name}_count"} for name in [*inputs, "output"]},
        opset_version=17,
        dynamo=False,
    )
