"""Lets `python -m vandalwatch` stand for the command."""

from vandalwatch.cli.main import main

main()
