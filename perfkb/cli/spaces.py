"""`perfkb space`."""

from perfkb.cli.parameters import group

app = group("Describe configuration spaces, and sample them.")
