"""The questions about influence models."""
