"""The catalogue of questions, and the scope that they are asked in."""
