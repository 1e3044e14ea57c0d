"""Which pictures there are. Commands read this at start-up, so it imports nothing heavy."""

SUFFIXES = (".png", ".svg", ".pdf", ".html")
KINDS = ("cactus", "cdf", "profile", "scatter", "bars", "sizes", "ranks", "terms", "fit", "revisions", "heatmap")
