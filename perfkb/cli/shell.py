"""`perfkb shell`."""

from perfkb.cli.parameters import group

app = group("")
