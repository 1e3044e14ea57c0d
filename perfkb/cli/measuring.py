"""`perfkb measure`."""

from perfkb.cli.parameters import group

app = group("")
