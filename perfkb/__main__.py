"""`python -m perfkb`."""

from perfkb.cli.main import main

main()
