"""Learning from few runs, beside earlier models of other releases, machines or workloads."""
