"""Runs commands, here or on a cluster."""
