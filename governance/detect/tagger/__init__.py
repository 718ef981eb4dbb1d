"""A small multilingual tagger for names, street addresses and usernames.

    texts ─▶ tokens ─▶ features ─▶ gate ─▶ context network ─▶ spans

Every step works on arrays that cover many texts at once. docs/model-card.md describes the model,
and training/ builds it.
"""

from governance.detect.tagger.tagger import Tagger

__all__ = ["Tagger"]
