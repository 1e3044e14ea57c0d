"""Laws of growth: how a measure depends on one size, or on two."""
