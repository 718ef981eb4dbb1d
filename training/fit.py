"""The training loop. The gate and the context network learn together, sharing the table."""

import logging
from collections.abc import Iterator
from itertools import islice

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from governance.detect.tagger.cones import cones_under
from governance.detect.tagger.decoding import TYPES
from governance.detect.tagger.lexicon import UNKNOWN
from governance.detect.tagger.networks import GATE_REACH
from training.batches import Batch
from training.model import Model

_MISS_COST = 20  # to the gate, against 1 for passing a plain token
_TRAINING_GATE = -1.0  # more lenient than in use, as the gate knows the training text too well

log = logging.getLogger(__name__)


def fit(
    model: Model, batches: Iterator[Batch], steps: int, peak_rate: float, rng: np.random.Generator
) -> None:
    optimizer = torch.optim.AdamW(
        model.parameters(), peak_rate, betas=(0.9, 0.98), weight_decay=0.05, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 100, 1 - step / steps)
    )
    model.train()
    recent = []
    for step, batch in enumerate(islice(batches, steps), 1):
        with torch.autocast("cpu", torch.bfloat16):
            gate_loss, context_loss = _losses(model, batch, rng)
        optimizer.zero_grad()
        (0.2 * gate_loss + context_loss).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        recent.append((gate_loss.item(), context_loss.item()))
        if step % 100 == 0:
            log.info("step %d: gate %.3f, context %.3f", step, *np.mean(recent[-100:], axis=0))
    model.eval()


def _losses(model: Model, batch: Batch, rng: np.random.Generator) -> tuple[torch.Tensor, ...]:
    rows, forms = _forget_some(batch, rng)
    distinct, slots = np.unique(rows, return_inverse=True)
    vectors = model.table(torch.from_numpy(distinct)).bfloat16()
    vectors = vectors.index_select(0, torch.from_numpy(slots.ravel())).view(len(rows), -1)

    may_be_personal = batch.allowed[:, : 2 * len(TYPES)].any(axis=1)
    is_personal = ~batch.allowed[:, 2 * len(TYPES) :].any(axis=1)
    gate_weights = batch.weights * np.where(is_personal, _MISS_COST, ~may_be_personal)
    scores = model.gate(vectors, torch.from_numpy(forms)).float()
    inner = slice(GATE_REACH, -GATE_REACH)
    gate_loss = binary_cross_entropy_with_logits(
        scores,
        torch.from_numpy(is_personal[inner]).float(),
        torch.from_numpy(gate_weights[inner]).float(),
        reduction="sum",
    )

    likely = is_personal | (rng.random(len(forms)) < 0.002)
    likely[inner] |= scores.detach().numpy() > _TRAINING_GATE
    likely = likely | np.roll(likely, 1) | np.roll(likely, -1)
    candidates = np.flatnonzero(likely & (batch.weights > 0))
    cones = cones_under(candidates, len(forms))
    needed, cone_forms = np.unique(forms[cones.inputs], return_inverse=True)
    logits = model.context(
        vectors.index_select(0, torch.from_numpy(needed)),
        *map(torch.from_numpy, (cone_forms, *cones.reads)),
    ).float()
    allowed = logits.masked_fill(~torch.from_numpy(batch.allowed[candidates]), -1e4)
    surprise = logits.logsumexp(1) - allowed.logsumexp(1)
    context_loss = (surprise * torch.from_numpy(batch.weights[candidates])).sum()
    return gate_loss / 1000, context_loss / 1000


def _forget_some(batch: Batch, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Hide features at random, so that context has to serve for words the lexicon lacks."""
    rows = batch.rows.copy()
    rows[rng.random(len(rows)) < 0.04, :3] = UNKNOWN
    rates = np.array([0.02, 0.05, 0.05, 0.1, 0.3, 0.3, 0.3, 0.0])
    rows[rng.random(rows.shape) < rates] = UNKNOWN
    return rows, batch.forms
