"""What a selection promises."""

from collections.abc import Sequence
from dataclasses import dataclass

from .._base.types import Floats

#: A column that is more correlated with its knockoff can hardly beat it.
NEAR_COPY = 0.95


@dataclass(frozen=True)
class Check:
    """A test of the knockoffs against the data."""

    passed: bool
    text: str


@dataclass(frozen=True)
class Assumptions:
    """What makes a run's knockoffs valid. See `Guarantee` and `knockoffs.Law`."""

    text: str
    exact: bool
    varied: bool = False
    notes: Sequence[str] = ()
    check: Check | None = None
    #: Tested columns' correlations with their knockoffs.
    likeness: Floats | None = None

    def guarantee(
        self,
        rate: str,
        meaning: str,
        level: float,
        bound: float,
        always: float,
        condition: str = "",
    ) -> Guarantee:
        """Returns the guarantee of a rule that has `bound` on a condition, and `always` anyway."""
        needed = condition if bound < always else None
        return Guarantee(
            rate, meaning, level, bound, needed, always, self.text, self.exact, self.check
        )


@dataclass(frozen=True)
class Guarantee:
    """An error rate, its bound and what the bound rests on. `str()` says it in words."""

    #: "PFER", "FDR", "FWER", or "2-FWER" and so on.
    rate: str
    #: The quantity that is bounded, in words.
    meaning: str
    #: The level that was asked for.
    level: float
    #: The bound, given `assumption` and `condition`.
    bound: float
    #: What derandomizing adds to the assumption, if anything.
    condition: str | None
    #: The bound given `assumption` alone.
    unconditional_bound: float
    #: What makes the knockoffs valid.
    assumption: str
    #: False where the knockoffs rest on an estimate, so that the bounds are approximate.
    exact: bool
    #: Whether hidden Markov knockoffs reproduce the data's correlations; or that the columns are
    #: far from Gaussian.
    check: Check | None

    def __str__(self) -> str:
        text = f"{self.rate} <= {self.bound:.3g}: {self.meaning} is at most {self.bound:.3g}"
        if self.condition:
            text += f", if {self.condition}. Without that condition the proven bound is "
            text += f"{self.unconditional_bound:.3g}"
        quality = "exact if" if self.exact else "approximate, and assumes that"
        return f"{text}. This is {quality} {self.assumption}." + (
            f" {self.check.text}" if self.check else ""
        )
