"""The command line."""

import sys
from io import TextIOWrapper
from typing import Any

import click

from .demo import demo
from .gwas import gwas_command, gwas_summary_command
from .infer import infer
from .select import select_command
from .simulate import simulate_command


class _Commands(click.Group):
    """The group of commands, which turns bad input into a one-line error."""

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, TextIOWrapper):  # A terminal may lack the letters of a name.
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            failure = click.ClickException(" ".join(error.format_message().split()))
            failure.exit_code = error.exit_code  # type: ignore[misc]
            raise failure from None
        except BrokenPipeError:
            raise
        except (ValueError, OSError, MemoryError, ImportError) as error:
            raise click.ClickException(" ".join(str(error).splitlines()) or repr(error)) from None


@click.group(
    cls=_Commands,
    commands=[demo, gwas_command, gwas_summary_command, infer, select_command, simulate_command],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="knockwise")
def main() -> None:
    """Find which features really matter, with a stated error rate.

    \b
    Examples:
      knockwise demo
      knockwise select table.csv --target Y --fdr 0.1 --report found.html
      knockwise select --help
    """
