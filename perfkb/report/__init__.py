"""Turns answers into charts and the HTML report."""
