"""The command line."""

import click

from .demo import demo
from .gwas import gwas_command
from .infer import infer
from .select import select_command
from .simulate import simulate_command


@click.group(
    commands=[demo, gwas_command, infer, select_command, simulate_command],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="knockwise")
def main() -> None:
    """Find which features really matter, with a stated error rate."""
