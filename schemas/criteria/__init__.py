"""The built-in criteria, one per file."""
