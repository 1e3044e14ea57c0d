"""`perfkb report`."""

from perfkb.cli.parameters import group

app = group("")
