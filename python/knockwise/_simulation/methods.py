"""The methods of a simulation. Those that differ only in their rule share one run of `select`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from inspect import Parameter, signature
from typing import Any

import numpy as np

from .._arguments import listing, positive
from .._guarantee import Premise
from .._knockoffs import GaussianKnockoffs
from .._rules import choose_rule
from .._select import check_choices, read_for, select
from .._stability import stability_selection
from ..designs import Design, Normal
from .fingerprint import fingerprint
from .settings import Dataset, Source, name_of

_DEFAULTS = {name: p.default for name, p in signature(select).parameters.items()}
_RULE = "pfer", "fdr", "fwer", "k", "draws", "threshold", "aggregate"
_OPTIONS = {*_DEFAULTS, "rule"} - {"X", "y", "rng", "threads", "progress"}


def named_methods(methods: Any, shared: dict[str, Any]) -> dict[str, Any]:
    """Each is a function, or all its options for `select`."""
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
    given = [each.get("covariates") for each in options]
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
        guarantee = _rule(method, "maxent").guarantee("", Premise("", False))
    except ValueError as error:
        raise ValueError(f"method {name!r}: {error}") from None
    k = int(method.get("k", 1))
    return {"method": name, "rate": guarantee.rate, "level": guarantee.level, "k": max(k, 2)}


def _rule(options: dict[str, Any], method: str) -> Any:
    return choose_rule(**{key: options.get(key, _DEFAULTS[key]) for key in _RULE}, method=method)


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
        options = {key: value for key, value in method.items() if key not in (*_RULE, "rule")}
        model = _resolved("knockoffs", options.get("knockoffs"), source.design)
        model = check_choices(model, options.get("statistic", "auto"))
        draws = _rule(method, model.method).draws
        options |= {"draws": 1, "threads": 1, "progress": False}
        runner = found.setdefault(fingerprint(options), Runner(select, options, True, []))
        runner.options["draws"] = max(runner.options["draws"], draws)
        at = {key: method[key] for key in _RULE if key in method} | {"draws": draws}
        runner.readers.append((position, at, method.get("rule")))
    return [_prepared(runner, source, threads) for runner in found.values()]


def _of_function(function: Callable[..., Any], position: int) -> Runner:
    """It gets `rng` and `threads=1` if it has such a parameter, and hasn't been given one."""
    parameters = signature(function).parameters
    named = {name for name, p in parameters.items() if p.kind is not Parameter.VAR_KEYWORD}
    given = getattr(function, "keywords", {})
    options = {key: value for key, value in given.items() if _is_true(key, value)}
    options |= {k: v for k, v in [("threads", 1), ("progress", False)] if k in named - {*given}}
    return Runner(function, options, "rng" in named - {*given}, [(position, None, None)])


def _prepared(runner: Runner, source: Source, threads: int) -> Runner:
    """On the user's own X, the knockoffs' law is the same in each trial, so it is built once."""
    if runner.function is not select:
        return runner
    # The readers apply the rules. This one is within reach of any number of draws.
    options: dict[str, Any] = runner.options | {"fdr": 0.5}
    if source.is_fixed:
        model = options.get("knockoffs") or GaussianKnockoffs()
        any_y = np.arange(source.shape[0])
        features = read_for(model, source.design, any_y, options.get("covariates"), "gaussian")[0]
        data = features, options.get("groups"), options.get("candidates"), threads
        options["knockoffs"] = model._built_for(*data)
    return replace(runner, options=options)


def _is_true(key: str, value: Any) -> bool:
    return key in ("knockoffs", "covariance") and isinstance(value, str) and value == "true"


def _resolved(key: str, value: Any, design: Any) -> Any:
    """`knockoffs="true"` and `covariance="true"` stand for the design's own."""
    if not _is_true(key, value):
        return value
    if key == "knockoffs" and isinstance(design, Design):
        return design.knockoffs()
    if isinstance(design, Normal):
        return design._covariance()
    raise ValueError(f"{key}='true' needs a design from knockwise.designs that knows its {key}")
