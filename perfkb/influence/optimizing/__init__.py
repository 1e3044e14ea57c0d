"""Searches for the configuration with a model's best prediction."""
