"""`certbound check`."""

from pathlib import Path
from typing import Annotated

import typer

from certbound.cli import options
from certbound.cli.terminal import VERDICT_EXITS, finish

commands = typer.Typer()


@commands.command()
def check(
    path: Annotated[Path, typer.Argument(metavar="CERT.json")], as_json: options.Json = False
) -> None:
    """Check a certificate exactly, with no solver."""
    from certbound.certify.certificate import check

    result = check(path)
    finish(result, as_json, VERDICT_EXITS[result.verdict])
