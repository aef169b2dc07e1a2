"""The marking command."""

import typer

app = typer.Typer()
