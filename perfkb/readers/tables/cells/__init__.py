"""A saved file as a grid of cells: its header, its separators, its numbers and their units."""
