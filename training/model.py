"""The tagger's three parts in PyTorch: the table of vectors, the gate and the context network."""

from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import relu

from governance.detect.tagger.cones import TAPS
from governance.detect.tagger.decoding import LABELS
from governance.detect.tagger.features import SLOTS
from governance.detect.tagger.lexicon import FIRST_WORD_ROW
from training.knowledge import PARTS

VECTOR_WIDTH = 32
TOP_LEVEL = 15  # each number of a vector ships as 4 bits
_WIDTH = 144


def dropout(values: Tensor, rate: float, training: bool) -> Tensor:
    """Like torch's, which on a CPU takes longer than the layers. This cuts masks from a pool."""
    if not training:
        return values
    pool = _mask_pool(rate)
    start = int(torch.randint(len(pool) - values.numel(), ()))
    return values * pool[start : start + values.numel()].view(values.shape)


@cache
def _mask_pool(rate: float) -> Tensor:
    return ((torch.rand(1 << 25) > rate) / (1 - rate)).bfloat16()


class Table(nn.Module):
    """Computes the vectors. A word's is a function of what is known of it, so words that training
    never sees get a useful one too."""

    def __init__(self, knowledge: np.ndarray) -> None:
        super().__init__()
        self._knowledge = torch.from_numpy(knowledge).bfloat16()
        self.learned = nn.Parameter(torch.zeros(FIRST_WORD_ROW, VECTOR_WIDTH))
        self.hidden = nn.Linear(knowledge.shape[1], 192)
        self.output = nn.Linear(192, VECTOR_WIDTH)

    def __len__(self) -> int:
        return FIRST_WORD_ROW + len(self._knowledge)

    def forward(self, rows: Tensor) -> Tensor:
        """Vectors between -1 and 1 for sorted rows."""
        is_word = rows >= FIRST_WORD_ROW
        known = self._knowledge.index_select(0, rows[is_word] - FIRST_WORD_ROW)
        if self.training:
            for part in known.split(list(PARTS.values()), dim=1):
                part *= ((torch.rand(len(known), 1) > 0.1) / 0.9).bfloat16()
            known = dropout(known, 0.1, training=True)
        words = self.output(dropout(relu(self.hidden(known)), 0.1, self.training))
        vectors = torch.cat([self.learned.index_select(0, rows[~is_word]), words.float()]).tanh()
        if self.training:  # as much noise as rounding to 4 bits will add
            vectors = vectors + (torch.rand_like(vectors) - 0.5) * (2 / TOP_LEVEL)
        return vectors


class Gate(nn.Module):
    """Scores each token from the three on either side, so it returns six fewer than it is given."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Sequential(
            nn.Linear(SLOTS * VECTOR_WIDTH, 48), nn.ReLU(), nn.Linear(48, 16)
        )
        self.near = nn.Linear(3 * 16, 32)
        self.narrow = nn.Linear(32, 16)
        self.far = nn.Linear(3 * 16, 16)
        self.score = nn.Linear(16, 1)

    def forward(self, vectors: Tensor, forms: Tensor) -> Tensor:
        own = self.embed(vectors).index_select(0, forms)
        near = self.narrow(relu(self.near(torch.cat([own[:-2], own[1:-1], own[2:]], 1))))
        far = relu(self.far(torch.cat([near[:-4], near[2:-2], near[4:]], 1)))
        return self.score(far)[:, 0]


class Context(nn.Module):
    """Residual convolutions, computed only where `cones_under` says."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(SLOTS * VECTOR_WIDTH, _WIDTH)
        self.norms = nn.ModuleList(nn.LayerNorm(_WIDTH) for _ in TAPS)
        self.layers = nn.ModuleList(nn.Linear(len(taps) * _WIDTH, _WIDTH) for taps in TAPS)
        self.head = nn.Sequential(
            nn.LayerNorm(_WIDTH),
            nn.Linear(_WIDTH, _WIDTH),
            nn.ReLU(),
            nn.Linear(_WIDTH, len(LABELS)),
        )

    def forward(self, vectors: Tensor, forms: Tensor, *reads: Tensor) -> Tensor:
        state = dropout(self.embed(vectors).index_select(0, forms), 0.2, self.training)
        for taps, norm, layer, read in zip(TAPS, self.norms, self.layers, reads, strict=True):
            window = norm(state).index_select(0, read.flatten()).view(-1, len(taps) * _WIDTH)
            update = dropout(relu(layer(window)), 0.2, self.training)
            state = state.index_select(0, read[:, taps.index(0)]) + update
        return self.head(state)


class Model(nn.Module):
    def __init__(self, knowledge: np.ndarray) -> None:
        super().__init__()
        self.table, self.gate, self.context = Table(knowledge), Gate(), Context()
