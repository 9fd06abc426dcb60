"""One trial: a data set, each method's result on it, and their scores."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.types import Mask
from .._selection.result import Selection
from .methods import Runner
from .settings import Dataset, Setting

type Scores = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Trials:
    """All that the trials of one setting need. It travels to the workers whole."""

    number: int
    setting: Setting
    runners: list[Runner]
    seed: int
    reseed_every: int

    def __call__(self, index: int) -> dict[str, Any]:
        """A line of the record. It follows from the seed and the index alone."""
        streams = np.random.SeedSequence(self.seed, spawn_key=(index,)).spawn(2)
        seeds = streams[1].generate_state(2).tolist()
        reseeded = self.reseed_every and index % self.reseed_every == 0
        scores: list[Scores] = [{} for runner in self.runners for _ in runner.readers]
        with _recorded(scores):
            data = self.setting.draw(np.random.default_rng(streams[0]))
            for runner in self.runners:
                with _recorded([scores[reader[0]] for reader in runner.readers]):
                    used = seeds[: 2 if reseeded and runner.takes_rng else 1]
                    runs = [runner(data, self.setting.source.design, seed) for seed in used]
                    for position, at, rule in runner.readers:
                        with _recorded([scores[position]]):
                            results = runs if at is None else [run.at(**at) for run in runs]
                            found = results if rule is None else list(map(rule, results))
                            scores[position] |= _scores(found, results[0], data)
        return {"setting": self.number, "trial": index, "scores": scores}


@contextmanager
def _recorded(affected: list[Scores]) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        for scores in affected:
            scores["error"] = f"{type(error).__name__}: {error}"[:500]


def _scores(results: list[Any], run: Any, data: Dataset) -> Scores:
    """Returns the first result's scores. A second one, from another seed, gives the stability.

    `run` knows the groups, and what was tested.
    """
    scores, signal, first = dict[str, Any](), data.coef != 0, results[0]
    if hasattr(first, "conf_int"):
        if not data.linear:
            raise ValueError("a curved y has no true coefficients to cover; use shape='linear'")
        ends, coef = np.asarray(first.conf_int(0.95), float), data.coef
        if len(ends) < len(coef) and hasattr(first, "names"):
            coef = coef[np.isin(np.array(data.names, object), first.names)]
        if ends.shape != (len(coef), 2):
            raise ValueError(f"conf_int must give {len(coef)} x 2 ends, not {ends.shape}")
        covered, given = (ends[:, 0] <= coef) & (coef <= ends[:, 1]), ~np.isnan(ends[:, 0])
        for name, among in ("coverage", given), ("signal_coverage", given & (coef != 0)):
            scores |= {name: float(covered[among].mean())} if among.any() else {}
        if not hasattr(first, "selected"):
            return scores

    chosen, *others = (_mask(result, len(signal)) for result in results)
    group, groups = np.arange(len(signal)), getattr(run, "groups", None)
    if groups is not None and len(groups) < len(signal):
        group[np.concatenate(groups)] = np.repeat([g[0] for g in groups], list(map(len, groups)))
    picked = set(group[chosen].tolist())
    scores |= {"selected": len(picked), "false": len(picked - set(group[signal].tolist()))}
    if isinstance(run, Selection):
        signal &= np.isin(np.arange(len(signal)), run._evidence.positions[run._evidence.testable])
    if signal.any():
        scores["power"] = float(chosen[signal].mean())
    for other in others:
        either = np.sum(chosen | other)
        scores["stability"] = float(np.sum(chosen & other) / either) if either else 1.0
    return scores


def _mask(result: Any, width: int) -> Mask:
    given = getattr(result, "selected", result)
    found = np.asarray(sorted(given) if isinstance(given, set | frozenset) else given)
    if found.dtype == bool and found.shape == (width,):
        return found
    whole = found.ndim == 1 and (found.dtype.kind in "iu" or not found.size)
    if whole and (mask := np.isin(np.arange(width), found)).sum() == len(found):
        return mask
    raise ValueError(
        f"a method must return distinct column positions under {width}, a boolean mask, or a "
        f"result with .selected or .conf_int, not {given!r:.60}"
    )
