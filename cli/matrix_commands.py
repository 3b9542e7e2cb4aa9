"""`certbound gamma2`, `ranges` and `family`."""

import typer

commands = typer.Typer()
