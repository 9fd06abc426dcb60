"""The files that a command writes."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .._io.results import check_table, write_table
from .._io.writing import require_writable
from .._report.figures import check_figure, new_figure, write_figure
from .._report.guarantee import Guarantee
from .._report.page import Result
from .options import NEW_FILE, together

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

options = together(
    click.option("--out", type=NEW_FILE, help="Write the whole table, as .csv, .tsv or .json."),
    click.option("--plot", type=NEW_FILE, help="Draw the result, as .png, .pdf or .svg."),
    click.option("--report", type=NEW_FILE, help="Write one self-contained .html page."),
)
_UNSHOWN = "out", "plot", "report", "bed", "effects", "threads"


@dataclass(frozen=True)
class Outputs:
    out: Path | None
    plot: Path | None
    report: Path | None

    @classmethod
    def of(cls, given: dict[str, Any]) -> Outputs:
        """Takes its options out of `given`."""
        return cls(*map(given.pop, ("out", "plot", "report")))

    def check(
        self, inputs: Sequence[Any], others: Sequence[Path | None] = (), track: Path | None = None
    ) -> None:
        """Fails before any work is done. `others` are written too, and a BED `track`."""
        written = [path for path in (self.out, self.plot, self.report, *others, track) if path]
        if len({path.resolve() for path in written}) < len(written):
            raise ValueError("the outputs must name different files")
        read = [Path(path) for path in inputs if path and Path(path).exists()]
        for path in written:
            if not path.parent.is_dir():
                raise ValueError(f"the folder of {path} doesn't exist")
            if path.exists() and any(map(path.samefile, read)):
                raise ValueError(f"writing {path} would overwrite a file that is read")
            if path.exists() and not path.is_file():
                raise ValueError(f"{path} isn't a regular file")
            own_track = path == track and not path.with_suffix(".bim").exists()
            if path.suffix in (".bim", ".fam") or (path.suffix == ".bed" and not own_track):
                raise ValueError(f"{path} is the name of a PLINK file; write to another")
            require_writable(path)
        if self.out:
            check_table(self.out)
        if self.plot:
            check_figure(self.plot)
        if self.report:
            new_figure(1, 1)
            if self.report.suffix.lower() not in (".html", ".htm"):
                raise ValueError(f"--report writes a page, so {self.report} should end in .html")

    def write(
        self,
        result: Result,
        table: Callable[[], pd.DataFrame],
        figure: Callable[[], Figure],
        facts: Mapping[str, Any],
        summary: str,
        others: Mapping[Path | None, Callable[[Path], object]] | None = None,
    ) -> None:
        """Writes each file that it can, and prints the summary whatever happens."""
        command, faults = _command(), []
        plain = {"command": command} | {key: _plain(value) for key, value in facts.items()}
        writers: dict[Path | None, Callable[[Path], object]] = {
            self.out: lambda path: write_table(table(), path, plain),
            self.plot: lambda path: write_figure(figure(), path),
            self.report: lambda path: result.report(path, repeat=command),
        }
        try:
            for path, writer in (writers | dict(others or {})).items():
                try:
                    if path is not None:
                        writer(path)
                except OSError as error:
                    faults.append(str(error))
        finally:
            click.echo(summary)
        if faults:
            raise OSError("; ".join(faults))


def facts_of(result: Any, *names: str) -> dict[str, Any]:
    return {name: getattr(result, name) for name in names}


def _plain(value: Any) -> Any:
    return asdict(value) | {"text": str(value)} if isinstance(value, Guarantee) else value


def _command() -> str:
    """Returns the command with the options that decide the result, and always the seed."""
    context = click.get_current_context()
    words = ["knockwise", str(context.command.name)]
    for parameter in context.command.params:
        name = str(parameter.name)
        given = context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
        if (given or name == "seed") and name not in _UNSHOWN:
            value = context.params[name]
            for each in value if isinstance(value, tuple) else [value]:
                flag = parameter.opts[:1] if isinstance(parameter, click.Option) else []
                if isinstance(each, bool):
                    words += flag if each else parameter.secondary_opts
                else:
                    words += [*flag, str(each)]
    return shlex.join(words)
