"""What a selection promises."""

from collections.abc import Sequence
from dataclasses import dataclass

from .._base.types import Floats

#: A column that is more correlated with its knockoff can hardly beat it.
NEAR_COPY = 0.95
MONOTONE = "a null feature is no likelier to be picked by many draws than by few (monotone)"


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
    #: Whether hidden Markov knockoffs reproduce the data's correlations.
    check: Check | None
    #: Whether the bound rests on simulation, and not on a theorem.
    measured: bool = False
    #: If so, how many of the selections the proven rule also makes.
    proven: int | None = None
    #: Whether each selection was also needed in a second fit of y.
    confirmed: bool = False

    def __str__(self) -> str:
        text = f"{self.rate} <= {self.bound:.3g}: {self.meaning} is at most {self.bound:.3g}"
        if self.measured:
            text += ". This bound has held in wide simulations, but no theorem gives it"
            if self.proven is not None:
                text += f"; the proven rule, aggregate='e_values', makes {self.proven} of these "
                text += "selections too"
        elif self.condition:
            text += f", if {self.condition}. Without that condition the proven bound is "
            text += f"{self.unconditional_bound:.3g}"
        quality = "exact if" if self.exact else "approximate, and assumes that"
        if self.measured:
            quality = "knockoffs are exact if" if self.exact else "knockoffs assume that"
        text += f". {'The' if self.measured else 'This is'} {quality} {self.assumption}."
        if self.confirmed:
            text += " As a safeguard, a selection must also be needed in a second fit of y."
        return f"{text} {self.check.text}" if self.check else text
