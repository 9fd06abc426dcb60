"""Each SNP's score on its own, and the columns that the SNPs' correlations come from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from .._base.calls import blocks
from .._base.progress import progress_bar
from .._base.runtime import in_threads
from .._base.types import Floats, Positions, Singles
from .._data.linked import OfColumns, held
from .._data.response import Response
from .._data.scores import Chromosome
from .._data.tails import is_heavy, ranks, robust_residual
from .cohort import Cohort, unit_columns

type Whiten = Callable[[Singles], Singles]
#: The columns of a whole study stay in memory if they take no more bytes.
_HELD = 600_000_000


@dataclass(frozen=True)
class Null:
    """The trait given the covariates alone, as a linear model in weighted rows."""

    #: A column for each class, if there are several.
    residuals: Floats
    #: With the constant. These are weighted too.
    covariates: Floats
    roots: Floats | None
    #: What turns a slope into the trait's units, or into log odds.
    unit: float
    notes: list[str]


def null_model(response: Response, covariates: Floats) -> Null:
    fixed = _basis(
        np.column_stack([np.ones(len(covariates)), covariates - covariates.mean(axis=0)])
    )
    if response.family == "binomial":
        y, coef = response.values, np.zeros(fixed.shape[1])
        for _ in range(25):
            chance = 1 / (1 + np.exp(-(fixed @ coef).clip(-15, 15)))
            roots = np.sqrt(chance * (1 - chance))
            weighted = fixed * roots[:, None]
            coef += np.linalg.solve(
                weighted.T @ weighted + 1e-6 * np.eye(len(coef)), fixed.T @ (y - chance)
            )
        return Null(((y - chance) / roots)[:, None], weighted, roots, 1, [])
    amounts, notes = response.amounts(), []
    y, unit = np.column_stack([own.values for own in amounts]), amounts[0].scale
    if y.shape[1] == 1 and is_heavy(y[:, 0] - fixed @ (fixed.T @ y[:, 0])):
        y, unit = ranks(robust_residual(y[:, 0], covariates))[:, None], 1
        notes = ["The trait has heavy tails, so its ranks were used. Effects are in their SDs."]
    left = y - fixed @ (fixed.T @ y)
    if left.std() < 1e-12:
        raise ValueError(
            "the covariates explain the trait exactly, so nothing is left for the SNPs"
        )
    return Null(left, fixed, None, unit, notes)


def _basis(columns: Floats) -> Floats:
    lengths = np.linalg.norm(columns, axis=0)
    vectors, values, _ = np.linalg.svd(
        columns / np.where(lengths > 0, lengths, 1), full_matrices=False
    )
    return np.asarray(vectors[:, values > 1e-5 * values[0]])


class _Columns:
    """One chromosome's SNPs: weighted, whitened, and with the covariates projected out."""

    def __init__(self, cohort: Cohort, sites: Positions, null: Null, whiten: Whiten) -> None:
        self._cohort, self._sites, self._whiten = cohort, sites, whiten
        self._roots = None if null.roots is None else null.roots.astype(np.float32)[:, None]
        self._fixed = _basis(whiten(null.covariates.astype(np.float32)).astype(float)).astype(
            np.float32
        )
        size = np.abs(null.residuals).max()
        self.y = size * self._projected(whiten((null.residuals / size).astype(np.float32))).astype(
            float
        )

    def _projected(self, x: Singles) -> Singles:
        x -= ((x.T @ self._fixed) @ self._fixed.T).T
        return x

    def read(self, chosen: Positions) -> tuple[Singles, Floats]:
        """Returns columns of length 1, and their lengths before that."""
        x, scale = self._cohort.columns(self._sites[chosen])
        if self._roots is not None:
            x *= self._roots
        x = np.asfortranarray(self._projected(self._whiten(x)))
        lengths = unit_columns(x, centre=False)[2]
        # What the covariates determine is only rounding.
        x[:, lengths < 1e-4] = 0
        return x, scale * np.maximum(lengths, 1e-4)


@dataclass(frozen=True)
class Scan:
    #: For each SNP: the root of n times its correlation with the trait; its effect and p-value.
    z: Floats
    effect: Floats
    pvalue: Floats
    chromosomes: list[Chromosome]


def scan(
    cohort: Cohort, null: Null, whitening: Callable[[int], Whiten], progress: bool | None
) -> Scan:
    """Scores each SNP. `whitening` gives the change of rows for each chromosome."""
    from scipy import special

    rows, count, chromosomes = len(cohort.rows), len(cohort.snps), []
    z, effect = np.zeros((count, null.residuals.shape[1])), np.zeros(count)
    freedom = rows - null.covariates.shape[1]
    hold = 4 * rows * count <= _HELD

    def columns_of(number: int) -> _Columns:
        return _Columns(cohort, cohort.chromosomes[number], null, whitening(number))

    def streamed(number: int) -> OfColumns:
        columns = columns_of(number)
        return OfColumns(lambda chosen: columns.read(chosen)[0])

    def scored(number: int, threads: int) -> Chromosome:
        sites, columns = cohort.chromosomes[number], columns_of(number)
        size = np.linalg.norm(columns.y, axis=0)
        unit = (columns.y / size).astype(np.float32)

        def of_block(block: slice) -> Singles | None:
            x, lengths = columns.read(np.arange(block.start, block.stop))
            r = (x.T @ unit).astype(float)
            z[sites[block]] = np.sqrt(freedom) * r
            effect[sites[block]] = r[:, 0] * size[0] / lengths * null.unit
            return x if hold else None

        parts = [
            x for x in in_threads(of_block, blocks(rows, len(sites)), threads) if x is not None
        ]
        whole = held(np.vstack([x.T for x in parts]).T) if hold else None
        source = partial(streamed, number) if whole is None else lambda: whole
        return Chromosome(sites, source, cohort.rough(sites))

    # Threads go to the chromosomes where those are many, and to their blocks otherwise.
    numbers, threads = range(len(cohort.chromosomes)), cohort.threads
    outer, inner = (threads, 1) if len(numbers) >= 2 * threads else (1, threads)
    with progress_bar(count, progress, "SNP", stage="Scoring") as report:
        for chromosome in in_threads(partial(scored, threads=inner), numbers, outer):
            chromosomes.append(chromosome)
            report(chromosome.sites[-1] + 1)
    if z.shape[1] > 1:
        squares = np.sum(z**2, axis=1) * (1 - 1 / z.shape[1])
        return Scan(
            np.sqrt(squares), effect * np.nan, special.chdtrc(z.shape[1] - 1, squares), chromosomes
        )
    scores = z[:, 0]
    if null.roots is None:
        wald = scores * np.sqrt((freedom - 1) / np.maximum(freedom - scores**2, 1e-9))
        return Scan(scores, effect, 2 * special.stdtr(freedom - 1, -np.abs(wald)), chromosomes)
    return Scan(scores, effect, 2 * special.ndtr(-np.abs(scores)), chromosomes)
