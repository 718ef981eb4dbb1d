"""Trains the tagger: python -m training DATA DOWNLOADS WORK [--out FOLDER]"""

import argparse
import logging
import random
from pathlib import Path

import numpy as np
import torch

from governance.detect.tagger import Tagger
from governance.detect.tagger.lexicon import Lexicon
from governance.detect.tagger.tagger import SHIPPED_MODEL
from training import knowledge
from training.batches import batches
from training.corpus import read_labelled
from training.evaluate import score
from training.export import export
from training.fit import fit
from training.mixture import Mixture
from training.model import Model
from training.negatives import read_negatives

# The seed, the number of steps and the peak learning rate.
_FROM_SCRATCH = (1, 10_000, 3e-3)
_TUNING = (2, 800, 4e-4)

log = logging.getLogger("training")


def train(
    data: Path, downloads: Path, work: Path, out: Path, steps: int | None, tune: bool
) -> None:
    seed, usual_steps, peak_rate = _TUNING if tune else _FROM_SCRATCH
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    rng = random.Random(seed)
    if not (work / "knowledge.npy").exists():
        work.mkdir(parents=True, exist_ok=True)
        knowledge.build(downloads, work)
    keys = np.load(work / "keys.npy")

    labelled, held_out = read_labelled(data)
    negatives = read_negatives(data, downloads / "libreoffice-help", work, rng)
    stream = batches(Mixture(labelled | negatives, rng, tune), Lexicon(keys), rng)
    model = Model(np.load(work / "knowledge.npy"))
    if tune:
        model.load_state_dict(torch.load(work / "checkpoint.pt"))
    fit(model, stream, steps or usual_steps, peak_rate, np.random.default_rng(seed))
    if not tune:
        torch.save(model.state_dict(), work / "checkpoint.pt")
    export(model, keys, out)

    tagger = Tagger(out)
    for name, examples in held_out.items():
        log.info("%-18s %4d values  hidden %.3f  precision %.3f", name, *score(tagger, examples))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public training sets")
    parser.add_argument("downloads", type=Path, help="the spaCy models and LibreOffice's help")
    parser.add_argument("work", type=Path, help="a folder for intermediate files, 1.3 GB")
    parser.add_argument("--out", type=Path, default=SHIPPED_MODEL)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--tune", action="store_true", help="continue from the checkpoint in WORK")
    logging.basicConfig(format="%(asctime)s %(message)s")
    log.setLevel(logging.INFO)
    train(**vars(parser.parse_args()))
