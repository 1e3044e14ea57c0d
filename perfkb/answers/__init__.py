"""An answer, and how it shows itself."""
