"""`certbound sweep`, `table`, `plot` and `advise`."""

import typer

commands = typer.Typer()
