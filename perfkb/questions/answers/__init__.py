"""An answer, its caption, and how both look as text."""
