"""Performance and quantification functions: their definitions, laws and SQL."""
