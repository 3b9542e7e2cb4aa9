"""`certbound kappa` and `verify`."""

import typer

commands = typer.Typer()
