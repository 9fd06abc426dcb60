"""The trait and the covariates, joined to the genotyped individuals by ID."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.arguments import listing, split_names
from .._base.frames import is_pandas, native
from .._base.types import Positions
from .._data.columns import decode
from .._io.tables import column_named, read_identified

if TYPE_CHECKING:
    import pandas as pd

#: Headers, in lower case and by preference.
_INDIVIDUAL = ("iid", "#iid", "id", "eid", "sample", "sample_id")
_FAMILY = ("fid", "#fid")
_MISSING = -9


@dataclass(frozen=True)
class Phenotypes:
    #: The rows of the .fam file that have a trait and every covariate.
    rows: Positions
    trait: str
    y: pd.Series[Any]
    covariates: pd.DataFrame
    notes: list[str]


def read_phenotypes(
    people: pd.DataFrame, pheno: Any, trait: Any, covariates: Any, family: str
) -> Phenotypes:
    notes: list[str] = []
    table = people[["PHENO"]] if pheno is None else _joined(people, pheno, "pheno", notes)
    if not isinstance(trait, str | None):
        raise ValueError(f"a trait must be the name of a column, not {trait!r}")
    if trait is None and table.shape[1] != 1:
        raise ValueError(f"name the trait: one of {listing(table.columns)}")
    trait = table.columns[0] if trait is None else column_named(trait, list(table.columns))
    y = _values(table[trait], people)
    if family in ("auto", "binomial"):
        y = _case_control(y, notes, pheno is None or family == "binomial")
    fixed = _covariates(people, table, covariates, notes)
    if trait in fixed:
        fixed = fixed.drop(columns=trait)
        notes.append(f"{trait} is the trait, so it is no covariate.")
    has_trait, complete = y.notna().to_numpy(), fixed.notna().all(axis=1).to_numpy()
    rows = np.flatnonzero(has_trait & complete)
    counts = (
        f"Of {len(people):,} genotyped individuals, {len(rows):,} were analysed: "
        f"{np.sum(~has_trait):,} have no {trait}, and {np.sum(has_trait & ~complete):,} more lack "
        "a covariate."
    )
    if y.iloc[rows].nunique() < 2:
        raise ValueError(f"{trait} doesn't vary. {counts}")
    return Phenotypes(rows, trait, y.iloc[rows], fixed.iloc[rows], [counts, *notes])


def _covariates(
    people: pd.DataFrame, table: pd.DataFrame, given: Any, notes: list[str]
) -> pd.DataFrame:
    """Returns the covariates, each from a column of the phenotypes or from a table of its own."""
    import pandas as pd

    given = split_names(native(given), table.columns)
    single = isinstance(given, str | PathLike) or is_pandas(given)
    parts, names = [table[[]]], {name.casefold() for name in table.columns}
    for item in [given] if single else [] if given is None else given:
        if isinstance(item, str) and item.strip().casefold() in names:
            parts.append(table[[column_named(item, list(table.columns))]])
        elif isinstance(item, str) and not Path(item).is_file():
            raise ValueError(f"covariate {item!r} is no file, nor one of {listing(table.columns)}")
        else:
            parts.append(_joined(people, item, "covariates", notes))
    columns: dict[str, pd.Series[Any]] = {}
    for name, column in (
        (name, _values(part[name], people)) for part in parts for name in part.columns
    ):
        if not columns.setdefault(name, column).equals(column):
            raise ValueError(f"two different covariates are named {name!r}")
    if columns:
        notes.append(f"Covariates: {listing(columns, 30)}.")
    return pd.DataFrame(columns, index=people.index)


def _joined(people: pd.DataFrame, given: Any, argument: str, notes: list[str]) -> pd.DataFrame:
    """The table's other columns, with a row for each of `people`."""
    import pandas as pd

    if is_pandas(given := native(given)):
        table, source = pd.DataFrame(given).rename(columns=str), argument
        if not {name.casefold() for name in table.columns} & set(_INDIVIDUAL):
            if table.index.names == [None] and table.index.dtype.kind in "iu":
                raise ValueError(f"{argument} needs the column IID, or an index of that name")
            table = table.rename_axis(["FID", "IID"][-table.index.nlevels :]).reset_index()
    elif isinstance(given, str | PathLike):
        stem = "PHENO" if argument == "pheno" else f"{Path(given).name} "
        table, source = (
            read_identified(Path(given), _INDIVIDUAL, _FAMILY, set(people.IID), stem),
            str(given),
        )
    else:
        raise ValueError(
            f"{argument} must be a file or a data frame with IDs, not {type(given).__name__}"
        )
    header = {name.casefold(): name for name in table.columns}
    individual, family = (
        [header[x] for x in known if x in header][:1] for known in (_INDIVIDUAL, _FAMILY)
    )
    table = table.dropna(subset=individual)
    table = table.astype({x: int for x in individual + family if table[x].dtype.kind == "f"})
    if table[individual[0]].dtype.kind in "iu":  # As numbers, IDs have lost their leading zeros.
        plain = people[["FID", "IID"]].replace(r"^0+(?=\d+$)", "", regex=True)
        if plain.IID.nunique() < people.IID.nunique():
            raise ValueError(f"some IDs differ only in leading zeros, so {source} must hold text")
        numbered = not family or table[family[0]].dtype.kind in "iu"
        people = plain if numbered else people.assign(IID=plain.IID)
    ours, theirs = people.IID, table[individual[0]].astype(str).str.strip()
    if not (ours.is_unique and theirs.is_unique) and family:
        ours, theirs = (
            people.FID + " " + ours,
            table[family[0]].astype(str).str.strip() + " " + theirs,
        )
    if not ours.is_unique:
        raise ValueError(f"the .fam file repeats IIDs, so {source} needs the column FID too")
    known = theirs.isin(ours)
    if not known.any():
        raise ValueError(
            f"no ID of {source} ({listing(theirs, 3)}) is among the genotyped ({listing(ours, 3)})"
        )
    if not theirs[known].is_unique:
        raise ValueError(
            f"{source} has more than one row for {listing(theirs[known & theirs.duplicated()])}"
        )
    notes.append(
        f"{Path(source).name}: {known.sum():,} of {len(known):,} rows matched by ID, and "
        f"{len(ours) - known.sum():,} genotyped individuals have no row."
    )
    rest = table[known].drop(columns=individual + family).set_axis(theirs[known])
    return rest.reindex(ours).set_axis(people.index)


def _values(column: pd.Series[Any], people: pd.DataFrame) -> pd.Series[Any]:
    """Numbers or categories, without PLINK's code for a missing value."""
    import pandas as pd

    column = column.mask(column.astype(str).str.strip().isin([str(_MISSING), "NA", "NONE"]))
    values, levels = decode(column.set_axis(people.IID), f"the column {column.name!r}")
    if levels is not None:
        return pd.Series(
            pd.Categorical.from_codes(
                np.nan_to_num(values, nan=-1).astype(int).tolist(), pd.Index(levels)
            ),
            column.index,
        )
    return pd.Series(values, column.index).mask(values == _MISSING)


def _case_control(y: pd.Series[Any], notes: list[str], certain: bool) -> pd.Series[Any]:
    """Reads PLINK's codes. Unless those are `certain`, many zeros may as well be a count's."""
    if set(y.dropna()) not in ({1, 2}, {0, 1, 2}):
        return y
    if not certain and (zeros := np.sum(y == 0)) > y.count() / 20:
        raise ValueError(
            f"the trait holds 0, 1 and 2, and {zeros:,} are 0, which may mean none or missing; "
            "give family='poisson' for a count, or 'binomial' for missing, control and case"
        )
    notes.append(
        f"The trait has PLINK's codes: {np.sum(y == 2):,} cases (2), "
        f"{np.sum(y == 1):,} controls (1) and {np.sum(y == 0):,} missing (0)."
    )
    return y.map({1: "control", 2: "case"})
