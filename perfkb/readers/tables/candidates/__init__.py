"""The choice of a table's layout: every plausible one is listed, and scored by one table of signs.

`keys`, `sweeps`, `spreads` and `column_groups` list them, and `layouts` joins them.
`signs` weighs the `evidence` for each, and `choice` takes the likeliest or asks.
"""
