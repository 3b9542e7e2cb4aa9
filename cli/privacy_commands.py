"""`certbound privacy`."""

import typer

commands = typer.Typer()
