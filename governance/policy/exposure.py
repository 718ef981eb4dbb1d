"""How much of a value a decision shows, and which decisions show no more than which."""

from dataclasses import dataclass
from typing import get_args

from governance.policy.model import Action, TimeUnit
from governance.policy.roles import Decision, View


@dataclass(frozen=True)
class Exposure:
    action: Action
    cleaned: bool = False
    """It is kept, but for the identifiers that are found in it."""
    unit: TimeUnit | None = None
    reversible: bool = False
    """The reader may turn it back into the value."""
    hides_media: bool = False
    """It is kept, unless it turns out to be an inline file."""

    @classmethod
    def of(cls, view: View, decision: Decision) -> "Exposure":
        action, spec = decision.action, decision.role.spec
        if action == "keep":
            hides_media = decision.rule.kind != "path" and view.decide("media").action != "keep"
            return cls(action, cleaned=view.cleans(decision), hides_media=hides_media)
        if action == "coarsen":
            return cls(action, unit=spec.coarsen_to)
        return cls(action, reversible=spec.reveal and action in ("encrypt", "pseudonymize"))

    def __str__(self) -> str:
        if self.unit:
            return f"coarsen to the {self.unit}"
        return "keep (cleaned)" if self.cleaned else self.action

    def within(self, other: "Exposure") -> bool:
        """Whether it tells nothing that `other` does not. Of mask and pseudonymize, neither is."""
        if self.action == "drop" or (self.action == "redact" and other.action != "drop"):
            return True
        if self.action == other.action:
            units = (None, *get_args(TimeUnit))
            return self.cleaned >= other.cleaned and units.index(self.unit) <= units.index(
                other.unit
            )
        if other.action != "keep":
            return False
        if self.reversible:  # and `encrypt` takes in the inline files too
            return not other.cleaned and not (other.hides_media and self.action == "encrypt")
        # A mask leaves the last digits of a card number, which cleaning would have removed.
        return not (other.cleaned and self.action == "mask")
