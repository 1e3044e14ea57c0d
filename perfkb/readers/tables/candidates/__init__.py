"""The ways in which a table may be laid out, each with the evidence for it."""
