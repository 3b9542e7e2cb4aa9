"""`certbound audit` and `ratio`."""

import typer

commands = typer.Typer()
