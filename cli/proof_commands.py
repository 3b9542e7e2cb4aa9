"""`certbound prove`, `theorems` and `smt`."""

import typer

commands = typer.Typer()
