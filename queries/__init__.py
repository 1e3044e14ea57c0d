"""The built-in questions, one per file."""
