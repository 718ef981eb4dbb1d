"""Works out which positions each layer of the context network has to compute.

The network is a stack of convolutions. Its answer for a token depends on a cone of positions that
widens towards the input, so computing only the candidates' cones gives what a full pass would.
"""

from typing import NamedTuple

import numpy as np

from governance.detect.tagger.arrays import Indices

# The relative positions that each layer reads, from the input up. The widest add up to `REACH`.
TAPS = ((-1, 0, 1), (-2, 0, 2), (-6, -3, -1, 0, 1, 3, 6), (-1, 0, 1))


class Cones(NamedTuple):
    inputs: Indices  # the tokens that the first layer reads
    reads: list[Indices]  # for each layer and each of its outputs, which of its inputs it reads


def cones_under(candidates: Indices, token_count: int) -> Cones:
    positions, reads = candidates, []
    rank = np.empty(token_count, np.int64)
    for taps in reversed(TAPS):
        wanted = positions[:, None] + np.array(taps)
        needed = np.zeros(token_count, np.bool_)
        needed[wanted] = True
        positions = np.flatnonzero(needed)
        rank[positions] = np.arange(len(positions))
        reads.append(rank[wanted])
    return Cones(positions, reads[::-1])
