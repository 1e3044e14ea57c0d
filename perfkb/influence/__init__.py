"""Performance-influence models: terms, algebra and learners. Arrays in, values out."""
