"""Options, constraints and samplers. Values in, values out."""
