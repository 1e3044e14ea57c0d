"""A model as a sum of terms: its algebra, its options, and its stored and printed forms."""
