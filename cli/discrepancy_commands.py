"""`certbound disc` and `herdisc`."""

import typer

commands = typer.Typer()
