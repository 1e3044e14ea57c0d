"""Portfolios, statistics and selectors. Arrays in, values out."""
