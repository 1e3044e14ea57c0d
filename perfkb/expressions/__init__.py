"""The one grammar, and its back ends."""
