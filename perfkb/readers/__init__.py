"""Reading files. The modules here are what several formats share: sources, outcomes, cutoffs and attributes."""
