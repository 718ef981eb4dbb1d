"""The unit of training data: a text whose stretches carry labels."""

from typing import NamedTuple

# Besides the tagger's labels, a stretch may be only partly known.
UNSURE = "UNSURE"  # anything goes
THING = "THING"  # not personal, but perhaps a place or an organisation
PLACE_OR_ADDRESS = "PLACE_OR_ADDRESS"


class Mark(NamedTuple):
    start: int
    end: int
    label: str


class Example(NamedTuple):
    text: str
    marks: list[Mark]
    language: str
    unmarked: str = "O"  # the label of the rest of the text
    unmarked_weight: float = 1.0  # lower where the source misses names

    def parts(self) -> list[tuple[str, str | None]]:
        """The text cut at the marks' edges, each part with its label if it has one."""
        parts, done = [], 0
        for start, end, label in self.marks:
            parts += [(self.text[done:start], None), (self.text[start:end], label)]
            done = end
        return [*parts, (self.text[done:], None)]

    def rewritten(self, parts: list[tuple[str, str | None]]) -> "Example":
        marks, length = [], 0
        for text, label in parts:
            if label and text:
                marks.append(Mark(length, length + len(text), label))
            length += len(text)
        return self._replace(text="".join(text for text, _ in parts), marks=marks)
