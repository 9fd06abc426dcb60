"""The methods of a simulation. Those that differ only in their rule share one run of `select`."""

from annotationlib import Format
from collections.abc import Callable, Mapping
from copy import replace
from dataclasses import dataclass
from functools import partial
from inspect import Parameter, signature
from typing import Any

import numpy as np

from .._base.arguments import listing, positive
from .._data.problem import checked_problem
from .._lasso.stability import stability_selection
from .._report.guarantee import Assumptions
from .._rules.confirmation import confirms
from .._rules.rules import RATE_OPTIONS, Rule, choose_rule
from .._selection.select import DATA_OPTIONS, select
from .._statistics.choice import as_statistic
from ..bounds import ALIKE, DEFAULT_DRAWS
from ..designs import Design, Normal
from ..knockoffs._protocol import Prepared, law_of, needs_of
from ..knockoffs._supplied import as_model
from .fingerprint import fingerprint
from .settings import Dataset, Source, name_of

_OPTIONS = {*signature(select).parameters, "rule"} - {"X", "y", "rng", "threads", "progress"}


def named_methods(methods: Any, shared: dict[str, Any]) -> dict[str, Any]:
    """Returns each method as a function, or as all its options for `select`."""
    if methods is None:
        methods = {"select": {}}
    elif callable(methods):
        methods = {name_of(getattr(methods, "func", methods), None): methods}
    if not isinstance(methods, Mapping) or not methods:
        raise ValueError("methods must map each name to options of select, or to a function")
    found: dict[str, Any] = {}
    for name, method in methods.items():
        if method is select or (isinstance(method, partial) and method.func is select):
            method = getattr(method, "keywords", {})
        if isinstance(method, Mapping):
            # A method's own error rate replaces the shared one whole.
            own_rate = method.keys() & {"pfer", "fdr", "fwer"}
            rate = ("pfer", "fdr", "fwer", "k", "threshold", "aggregate") if own_rate else ()
            method = {key: value for key, value in shared.items() if key not in rate} | {**method}
        elif not callable(method):
            raise ValueError(
                f"method {name!r} must be a dict of select's options, or a function, not {method!r}"
            )
        found[str(name)] = method
    for options in [shared, *filter(lambda method: not callable(method), found.values())]:
        if unknown := sorted(options.keys() - _OPTIONS):
            known = listing(sorted(_OPTIONS), 20)
            raise ValueError(f"a method can't have the option {unknown[0]!r}, only {known}")
    if shared and all(map(callable, found.values())):
        raise ValueError(f"{listing(shared)} would go to select, which no method uses")
    return found


def covariate_names(methods: dict[str, Any]) -> set[str]:
    """The columns that some method adjusts for."""
    options = (getattr(m, "keywords", {}) if callable(m) else m for m in methods.values())
    given = [each.get(key) for each in options for key in ("covariates", "clusters")]
    lists = [[x] if isinstance(x, str) else x for x in given if isinstance(x, str | list | tuple)]
    return {name for names in lists for name in names if isinstance(name, str)}


def promise(name: str, method: Any) -> dict[str, Any]:
    """The error rate that a method claims, and its k."""
    if getattr(method, "func", method) is stability_selection:
        level = positive("pfer", getattr(method, "keywords", {}).get("pfer", 1))
        return {"method": name, "rate": "PFER", "level": float(level), "k": 2}
    if callable(method) or "rule" in method:
        return {"method": name, "rate": None, "level": None, "k": 2}
    try:
        guarantee = _rule(method).guarantee("", Assumptions("", False))
    except ValueError as error:
        raise ValueError(f"method {name!r}: {error}") from None
    k = int(method.get("k", 1))
    return {"method": name, "rate": guarantee.rate, "level": guarantee.level, "k": max(k, 2)}


def _rule(options: dict[str, Any], varied: bool = True) -> Rule:
    return choose_rule(
        **{k: options[k] for k in (*RATE_OPTIONS, "confirm") if k in options}, varied=varied
    )


@dataclass(frozen=True)
class Runner:
    """One call on each data set, whose result one or more methods read."""

    function: Callable[..., Any]
    options: dict[str, Any]
    takes_rng: bool
    #: Each reader's position among the methods, its options for `.at`, and its own rule, if any.
    readers: list[tuple[int, dict[str, Any] | None, Callable[[Any], Any] | None]]

    def __call__(self, data: Dataset, design: Any, seed: int) -> Any:
        options = {key: _resolved(key, value, design) for key, value in self.options.items()}
        X, y = (data.X, data.y) if self.function is select else data.copies()
        options |= {"rng": np.random.default_rng(seed)} if self.takes_rng else {}
        return self.function(X, y, **options)


def runners(methods: dict[str, Any], source: Source, threads: int) -> list[Runner]:
    """Checks the methods against the design, so that a mistake doesn't fail each trial in turn."""
    found: dict[object, Runner] = {}
    for position, method in enumerate(methods.values()):
        if callable(method):
            found[position] = _of_function(method, position)
            for key, value in found[position].options.items():
                _resolved(key, value, source.design)
            continue
        options = {
            key: value for key, value in method.items() if key not in (*RATE_OPTIONS, "rule")
        }
        as_model(_resolved("knockoffs", options.get("knockoffs"), source.design))
        as_statistic(options.get("statistic", "auto"))
        draws = _rule(method, getattr(options.get("knockoffs"), "method", "") not in ALIKE).draws
        options |= {"draws": 1, "threads": 1, "progress": False}
        # Confirmation reads the first draws, so a run with fewer can't be cut from a longer one.
        confirmed = confirms(options.get("confirm"), False, draws)
        shared = fingerprint(options), draws if confirmed and draws < DEFAULT_DRAWS else None
        runner = found.setdefault(shared, Runner(select, options, True, []))
        runner.options["draws"] = max(runner.options["draws"], draws)
        at = {key: method[key] for key in RATE_OPTIONS if key in method} | {"draws": draws}
        runner.readers.append((position, at, method.get("rule")))
    return [_prepared(runner, source, threads) for runner in found.values()]


def _of_function(function: Callable[..., Any], position: int) -> Runner:
    """Returns a runner that passes `rng` and `threads=1` to a function that is open to them."""
    parameters = signature(function, annotation_format=Format.FORWARDREF).parameters
    named = {name for name, p in parameters.items() if p.kind is not Parameter.VAR_KEYWORD}
    given = getattr(function, "keywords", {})
    options = {key: value for key, value in given.items() if _is_true(key, value)}
    options |= {k: v for k, v in [("threads", 1), ("progress", False)] if k in named - {*given}}
    return Runner(function, options, "rng" in named - {*given}, [(position, None, None)])


def _prepared(runner: Runner, source: Source, threads: int) -> Runner:
    """Returns the runner, with its law built once if X is the same in each trial."""
    if runner.function is not select:
        return runner
    # The readers apply the rules. This one is within reach of any number of draws.
    options: dict[str, Any] = runner.options | {"fdr": 0.5}
    if source.is_fixed:
        model = as_model(options.get("knockoffs"))
        data = {key: options.get(key) for key in DATA_OPTIONS if key not in ("family", "side_info")}
        y = np.random.default_rng(0).standard_normal(source.shape[0])
        predictors = checked_problem(source.design, y, needs_of(model), threads, **data).predictors
        law = law_of(model, predictors)
        options["knockoffs"] = Prepared(model, predictors, law, needs_of(model))
        for _, at, _ in runner.readers:
            _rule(at or {}, law.varied)
    return replace(runner, options=options)


def _is_true(key: str, value: Any) -> bool:
    return key in ("knockoffs", "covariance") and isinstance(value, str) and value == "true"


def _resolved(key: str, value: Any, design: Any) -> Any:
    """Returns an option's value, where "true" stands for the design's knockoffs or covariance."""
    if not _is_true(key, value):
        return value
    if key == "knockoffs" and isinstance(design, Design):
        return design.knockoffs()
    if isinstance(design, Normal):
        return design._covariance()
    raise ValueError(f"{key}='true' needs a design from knockwise.designs that knows its {key}")
