"""The learners, from a sample to a model, and the fits and searches that they share."""
