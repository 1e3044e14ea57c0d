"""The command line: each command makes one library call and renders its answer."""
