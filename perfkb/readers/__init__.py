"""Reading files. The modules here are what several formats share, such as sources and cutoffs."""
