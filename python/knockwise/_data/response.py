"""The response and its family."""

import re
from collections.abc import Callable
from copy import replace
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .._base.arguments import choice, listing
from .._base.frames import as_table, is_pandas, unmasked
from .._base.ranks import normal_scores
from .._base.types import Floats
from .columns import Ordered, decode

FAMILIES = ("auto", "gaussian", "binomial", "poisson", "ordinal", "multinomial", "cox")
LEAST_ROWS = 3
MAX_CLASSES = 50
_CONTROL = re.compile(r"\b(controls?|ctrl|unaffected|healthy|normal|not?|non\w*)\b", re.I)
_CENSORED = re.compile(
    r"cens|cnsr|alive|living|survived|survivor|free\b|no ?event|\b(not?|n|false|none)\b", re.I
)
_UNCENSORED = re.compile(r"\b(un|non|not)\W?(cens|alive|living|surviv)", re.I)


@dataclass(frozen=True)
class Response:
    #: Standardized amounts, counts over `scale`, class numbers, or 1 for each event.
    values: Floats
    family: str
    #: Amounts and counts as given, class numbers, or the columns time and event.
    original: Floats
    #: The linear predictor's offset, and the unit of `values`.
    mean: float = 0.0
    scale: float = 1.0
    #: Each class's label.
    classes: tuple[str, ...] = ()
    times: Floats | None = None
    notes: tuple[str, ...] = ()
    #: Ordered classes are fitted as amounts, by their normal scores.
    ordinal: bool = False

    @property
    def kind(self) -> str:
        """The family as the user knows it."""
        return "ordinal" if self.ordinal else self.family

    @property
    def description(self) -> str:
        kind = {
            "gaussian": "continuous y",
            "binomial": "binary y",
            "poisson": "counts",
            "ordinal": "ordered classes",
            "multinomial": f"the classes {listing(self.classes)}",
            "cox": f"survival times with {self.values.sum():.0f} events",
        }
        return f"{kind[self.kind]} ({self.kind})"

    def as_amounts(self) -> Response:
        """Returns counts or two classes as a standardized continuous response."""
        values = _core.standardize(self.values[:, None], True, 1)[0][:, 0]
        return replace(self, values=values, family="gaussian")

    def amounts(self) -> list[Response]:
        """Returns continuous responses that stand for this one: one for each of several classes."""
        if self.family == "gaussian":
            return [self]
        columns = [self.values]
        if self.family == "multinomial":
            columns = [1.0 * (self.values == k) for k in range(len(self.classes))]
        elif self.times is not None:
            # Each row's events, less Nelson and Aalen's estimate of those expected by its time.
            _, place, counts = np.unique(self.times, return_inverse=True, return_counts=True)
            hazards = np.bincount(place, self.values) / np.cumsum(counts[::-1])[::-1]
            columns = [self.values - np.cumsum(hazards)[place]]
        return [Response(own, "gaussian", own).mapped(np.asarray) for own in columns]

    def mapped(self, change: Callable[[Floats], Floats]) -> Response:
        """Returns amounts after a change that takes them as a column."""
        changed = change((self.values if self.ordinal else self.original)[:, None])
        values, mean, scale = _core.standardize(changed, True, 1)
        return Response(values[:, 0], "gaussian", changed[:, 0], mean[0], scale[0])

    @property
    def direction(self) -> str:
        """What the sign of an effect means, where that isn't plain."""
        if self.family == "binomial":
            return f"An effect of + makes y = {self.classes[1]} likelier."
        return "An effect of + brings the event sooner." if self.family == "cox" else ""


type Coded = tuple[Floats, list[Any] | None]


def response_of(
    columns: list[Coded], names: list[Any], family: str, centre: bool, guess: bool
) -> Response:
    """Returns the response of y's complete columns, which have these names.

    With `guess`, "auto" takes whole numbers for classes or counts if they look so.
    """
    if (rows := len(columns[0][0])) < LEAST_ROWS:
        raise ValueError(f"at least {LEAST_ROWS} rows with a y are needed, not {rows}")
    if choice("family", family, FAMILIES) == "cox" or len(columns) == 2:
        choice("for a y of times and events, family", family, ("auto", "cox"))
        return _survival(columns, names)
    return _single(*columns[0], family, centre, guess)


def _single(
    numbers: Floats, levels: list[Any] | None, family: str, centre: bool, guess: bool
) -> Response:
    distinct, codes, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    labels = _labels(distinct[: MAX_CLASSES + 1], levels)
    if len(distinct) == 1:
        raise ValueError(f"y is constant ({labels[0]}), so no feature can explain it")
    notes: tuple[str, ...] = ()
    if family == "auto":
        family = "binomial" if len(distinct) == 2 else "multinomial" if levels else "gaussian"
        if isinstance(levels, Ordered) and family == "multinomial" and guess:
            family = "ordinal"
        if family == "gaussian" and guess and (family := _guessed(distinct, counts)) != "gaussian":
            kind = {"poisson": "counts", "ordinal": "ordered classes"}.get(family)
            other = "multinomial" if family == "ordinal" else "gaussian" if kind else "ordinal"
            kind = kind or "classes with no order"
            notes = (f"y's whole numbers were taken as {kind}; family={other!r} is another way.",)

    found = f"{len(distinct)} classes ({listing(labels[:8])})"
    if family in ("binomial", "multinomial"):
        most = 2 if family == "binomial" else min(MAX_CLASSES, max(2, len(numbers) // 2))
        if len(distinct) > most:
            raise ValueError(f"y has {found}, and family={family!r} takes at most {most} here")
        if len(distinct) == 2 and _says(_CONTROL, labels[1]) > _says(_CONTROL, labels[0]):
            codes, labels = 1 - codes, labels[::-1]
        values, family = codes.astype(float), "binomial" if len(distinct) == 2 else family
        return Response(values, family, values, classes=tuple(labels), notes=notes)
    if family == "ordinal":
        if levels and len(distinct) > 2 and not isinstance(levels, Ordered):
            raise ValueError(
                f"y has {found}; give their order by numbers or an ordered categorical"
            )
        values = _core.standardize(normal_scores(numbers)[:, None], True, 1)[0][:, 0]
        return Response(values, "gaussian", numbers, notes=notes, ordinal=True)
    if levels and len(distinct) > 2:
        raise ValueError(f"y has {found}; it must be continuous")
    if family == "poisson":
        if distinct[0] < 0:
            raise ValueError(f"family='poisson' needs counts, and y holds {labels[0]}")
        unit = float(np.sum(numbers / len(numbers))) if centre else 1.0
        return Response(numbers / unit, family, numbers, np.log(unit), unit, notes=notes)
    values, mean, scale = _core.standardize(numbers[:, None], centre, 1)
    if scale[0] == 0:
        raise ValueError(f"y is constant ({labels[0]}), so no feature can explain it")
    return Response(values[:, 0], "gaussian", numbers, mean[0], scale[0])


def _says(words: re.Pattern[str], label: object) -> bool:
    return bool(words.search(re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", str(label))))


def _labels(distinct: Floats, levels: list[Any] | None) -> list[str]:
    return [f"{value:g}" if levels is None else str(levels[int(value)]) for value in distinct]


def _guessed(distinct: Floats, counts: Any) -> str:
    """Returns the family of whole numbers: a score runs from 1, and counts thin out from 0."""
    if (distinct % 1).any():
        return "gaussian"
    if distinct[0] >= 1 and distinct[-1] <= 10 and len(distinct) > 3:
        return "ordinal"
    if distinct[0] not in (0, 1):
        return "gaussian"
    numbered = len(distinct) <= 10 and (np.diff(distinct) == 1).all()
    if numbered and counts[-1] >= max(4, counts.sum() / 40):
        return "multinomial"
    return "poisson" if distinct[0] == 0 else "gaussian"


def column_names(y: Any) -> list[Any]:
    """Returns the names of y's columns, and of one more."""
    if isinstance(y, tuple):
        return [getattr(part, "name", "") for part in y[:2]]
    return [*getattr(y, "columns", [""]), ""]


def _survival(columns: list[Coded], names: list[Any]) -> Response:
    """The two columns may come in either order. Times alone are all events."""
    columns = [*columns, (np.ones(len(columns[0][0])), None)][:2]
    place = int(len(np.unique(columns[1][0])) <= len(np.unique(columns[0][0])))
    (times, text), (status, levels) = columns[1 - place], columns[place]
    distinct = np.unique(status)
    labels = _labels(distinct[:8], levels)
    notes: tuple[str, ...] = ()
    if not levels and distinct.tolist() in ([0, 1, 2], [0, 1, 2, 3]):
        # Competing events: the hazard of one cause counts the others as censored.
        cause = 1 + np.argmax(np.bincount(status.astype(int))[1:])
        notes = (
            f"The commonest event, {cause}, was studied, and the other codes count as censored. "
            "For another, pass status == 1 or the like, or --event COLUMN=1.",
        )
        status, distinct, labels = 1.0 * (status == cause), distinct[:2], labels[:2]
    if text or len(distinct) > 2 or len(np.unique(times)) <= 2:
        raise ValueError(
            "a y of two columns must hold survival times, and whether each ended in an event "
            "(two values, such as 1 and 0). The times must have more than two values"
        )
    if (negative := np.sum(times < 0)) > 0:
        raise ValueError(
            f"{negative} survival times are negative, such as {times.min():g}; correct them, or "
            "leave a missing one empty"
        )
    if _says(_CENSORED, names[place]) and all(len(label) < 4 or not levels for label in labels):
        raise ValueError(
            f"the column {names[place]!r} may mark the events or the censored times; code an event "
            "as 1, in a column with a name such as 'event'"
        )
    if levels:
        pairs = zip(distinct, labels, strict=True)
        censored = [d for d, x in pairs if _says(_CENSORED, x) and not _says(_UNCENSORED, x)]
    else:  # R also codes them as 1 and 2.
        censored = [distinct[0]] if len(distinct) == 2 or distinct[0] == 0 else []
    if len(censored) != len(distinct) - 1:
        raise ValueError(
            f"y's event column holds {listing(labels)}; code an event as 1 and a censored time as "
            "0, with at least one event"
        )
    events = np.where(np.isin(status, censored), 0.0, 1.0)
    return Response(events, "cox", np.column_stack([times, events]), times=times, notes=notes)


def read_y(y: Any, rows: int) -> list[Coded]:
    """Returns y's column, or two for survival: numbers, or codes with their levels."""
    if isinstance(y, tuple) and len(y) == 2 and np.ndim(y[0]) == 1:
        return read_y(y[0], rows) + read_y(y[1], rows)
    y = y if is_pandas(y) else unmasked(y)
    if y.shape not in ((rows,), (rows, 1), (rows, 2)):
        raise ValueError(f"y must have one value for each of X's {rows} rows, not shape {y.shape}")
    table = as_table(y if is_pandas(y) else y.reshape(rows, y.size // max(rows, 1) or 1), "y")
    if is_pandas(table):
        columns = [decode(table.iloc[:, j], "y") for j in range(table.shape[1])]
    else:
        columns = [(column.astype(float), None) for column in table.T]
    for numbers, _ in columns:
        if np.isinf(numbers).any():
            row = int(np.argmax(np.isinf(numbers)))
            label = y.index[row] if is_pandas(y) else row
            raise ValueError(f"y has an infinite value in row {label}")
    return columns
