"""The fastPHASE model of haplotypes and genotypes."""

from collections.abc import Hashable, Sequence
from dataclasses import astuple
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.arguments import finite_array, whole_number
from .._base.calls import Calls, stretches
from .._base.frames import default_names
from .._base.runtime import seed_of, thread_count
from .._base.types import Floats, Rng
from .._data.features import read_features
from .._data.sites import calls_of
from .._io import fastphase
from .._io.writing import written_whole
from . import _em
from ._hmm import MAX_STATES, HiddenModel, Tables, chances, require_sites

FORMAT_VERSION = 1
#: More individuals hardly improve a fit.
MAX_FITTED = 4000


class HaplotypeModel(HiddenModel):
    """A haplotype is a mosaic of K ancestral ones, and a genotype the sum of two haplotypes.

    Parameters
    ----------
    r
        For each site: the state is kept from the site before with the chance exp(-r). The first is
        ignored, and infinity starts a new chromosome.
    alpha
        p x K: the chance of each state, where it isn't kept.
    theta
        p x K: each state's chance to carry the allele that X counts.
    ploidy
        2 for genotypes, 1 for haplotypes. By default 2 if X holds a 2.
    names, alleles
        Each site's name and counted allele, if known. X's columns are checked against them.
    estimated
        Whether it was fitted to data, which makes a guarantee approximate.

    Attributes
    ----------
    log_likelihoods
        After `fit`: the log likelihood before each step of EM.
    """

    def __init__(
        self,
        r: Any,
        alpha: Any,
        theta: Any,
        *,
        ploidy: int | None = None,
        names: Sequence[Any] | None = None,
        alleles: Sequence[str] | None = None,
        estimated: bool = False,
    ) -> None:
        self.alpha, self.theta = chances("alpha", alpha, 2), finite_array("theta", theta, 2).copy()
        self.r = np.array(r, float)
        if (
            self.r.shape != self.alpha.shape[:1]
            or self.theta.shape != self.alpha.shape
            or not self.r.size
        ):
            shapes = f"{self.r.shape}, {self.alpha.shape} and {self.theta.shape}"
            raise ValueError(f"r, alpha and theta must be p, p x K and p x K, not {shapes}")
        self.r[0] = np.inf
        if not (self.r >= 0).all() or (np.abs(self.theta - 0.5) > 0.5).any():
            raise ValueError("r must be at least 0, and theta between 0 and 1")
        self.ploidy, self.estimated = _checked_ploidy(ploidy), bool(estimated)
        self.names, self.alleles = (
            None if x is None else list(map(str, x)) for x in (names, alleles)
        )
        if any(x is not None and len(x) != len(self.r) for x in (self.names, self.alleles)):
            raise ValueError(
                f"names and alleles must have an entry for each of {len(self.r)} sites"
            )
        self.log_likelihoods: Floats = np.empty(0)

    @property
    def states(self) -> int:
        """K."""
        return int(self.alpha.shape[1])

    @classmethod
    def fit(
        cls,
        X: Any,
        *,
        states: int | None = None,
        ploidy: int | None = None,
        chromosomes: Any = None,
        iterations: int = 25,
        rng: Rng = 0,
        threads: int | None = None,
    ) -> HaplotypeModel:
        """Fits a model by EM, to at most 4,000 of the rows.

        Parameters
        ----------
        X
            Allele counts, with the columns in their order along the genome. NaN is a missing call.
        states
            K. By default the number up to 32 that best predicts held-out calls.
        ploidy
            1 for haplotypes and 2 for genotypes. By default 1, if X holds no 2.
        iterations
            The steps of EM.
        rng, threads
            As in `select`.
        chromosomes
            A label for each column. Where it changes, the model starts afresh.
        """
        features, threads = read_features(X, None, missing="as given"), thread_count(threads)
        calls = calls_of(features, _checked_ploidy(ploidy) or 2)
        ploidy, calls = ploidy or _ploidy_of(calls), calls.thinned(MAX_FITTED)
        labels = np.zeros(calls.shape[1]) if chromosomes is None else np.asarray(chromosomes)
        if labels.shape != calls.shape[1:]:
            raise ValueError(f"chromosomes must hold a label for each of {calls.shape[1]} columns")
        parts = [calls.sites(stretch) for stretch in stretches(labels)]
        generator, iterations = (
            np.random.default_rng([seed_of(rng), 2]),
            whole_number("iterations", iterations),
        )
        if states is None:
            states = _em.choose_states(
                max(parts, key=lambda part: part.shape), ploidy, generator, threads
            )
        states = whole_number("states", states, most=MAX_STATES)
        fits = [_em.fit(part, ploidy, states, iterations, generator, threads) for part in parts]
        stay, alpha, theta = map(
            np.concatenate, zip(*(astuple(fit) for _, fit in fits), strict=True)
        )
        with np.errstate(divide="ignore"):
            model = cls(
                -np.log(stay),
                alpha,
                theta,
                ploidy=ploidy,
                names=_own_names(calls.names) or None,
                estimated=True,
            )
        model.log_likelihoods = np.sum([likelihoods for likelihoods, _ in fits], axis=0)
        return model

    @classmethod
    def from_fastphase(
        cls, prefix: str | PathLike[str], *, ploidy: int | None = None
    ) -> HaplotypeModel:
        """Reads the files that `fastPHASE -Pp -o PREFIX` writes. X must count the allele "1".

        `prefix` is that PREFIX. `ploidy` is 1 for haplotypes and 2 for genotypes.
        """
        return cls(*fastphase.read(str(prefix)), ploidy=ploidy, estimated=True)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a NumPy archive to exactly this path, whole or not at all."""
        known = {"ploidy": self.ploidy, "names": self.names, "alleles": self.alleles}
        known["estimated"] = self.estimated
        arrays: dict[str, Any] = {"r": self.r, "alpha": self.alpha, "theta": self.theta}
        arrays |= {name: value for name, value in known.items() if value is not None}
        with written_whole(Path(path)) as partial, partial.open("wb") as file:
            np.savez_compressed(file, knockwise_haplotype_model=FORMAT_VERSION, **arrays)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> HaplotypeModel:
        """Reads what `save` wrote. `path` is that file."""
        with open(path, "rb") as file:
            try:
                with np.lib.npyio.NpzFile(file) as archive:
                    saved: dict[str, Any] = {
                        name: archive[name].tolist() if archive[name].ndim == 0 else archive[name]
                        for name in archive
                    }
                version = int(saved.pop("knockwise_haplotype_model"))
                if version <= FORMAT_VERSION:
                    signature(cls).bind(**saved)
            except Exception:  # The readers of archives and arrays fail in a dozen ways.
                raise ValueError(f"{path} isn't a saved haplotype model, or is damaged") from None
        if version > FORMAT_VERSION:
            raise ValueError(f"{path} has format version {version}; upgrade knockwise to read it")
        return cls(**saved)

    def simulate(self, rows: int, *, rng: Rng = None) -> NDArray[np.int8]:
        """Independent individuals from the model: genotypes, unless the ploidy is 1.

        `rows` is their number, and `rng` is the seed, as in `select`.
        """
        generator = np.random.default_rng([seed_of(rng), 3])
        shape = self.ploidy or 2, whole_number("rows", rows)
        state, X = np.zeros(shape, int), np.empty((rows, len(self.r)), np.int8, order="F")
        for j, (r, alpha, theta) in enumerate(zip(self.r, self.alpha, self.theta, strict=True)):
            jumps = generator.random(shape) >= np.exp(-r)
            state[jumps] = generator.choice(len(alpha), jumps.sum(), p=alpha)
            X[:, j] = np.sum(generator.random(shape) < theta[state], axis=0)
        return X

    @property
    def _largest_call(self) -> int:
        return self.ploidy or 2

    def _tables(self, calls: Calls) -> Tables:
        require_sites(calls, len(self.r))
        for ours, theirs in zip(self.names or (), _own_names(calls.names), strict=False):
            if ours != theirs:
                raise ValueError(f"X has the column {theirs!r} where the model has {ours!r}")
        parameters = _em.Parameters(np.exp(-self.r), self.alpha, self.theta)
        return parameters.tables(self.ploidy or _ploidy_of(calls))

    def __repr__(self) -> str:
        return f"HaplotypeModel({len(self.r)} sites, {self.states} states, ploidy={self.ploidy})"


def _checked_ploidy(ploidy: int | None) -> int | None:
    return None if ploidy is None else whole_number("ploidy", ploidy, most=2)


def _ploidy_of(calls: Calls) -> int:
    return 1 + any((site & ~(site << 1) & 0xAA).any() for site in calls.packed)


def _own_names(names: Sequence[Hashable] | None) -> list[str]:
    return [] if not names or names == default_names(len(names)) else list(map(str, names))
