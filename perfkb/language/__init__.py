"""Scripts: name resolution and evaluation."""
