"""`perfkb export`."""

from perfkb.cli.parameters import group

app = group("")
