"""One module per file format, each producing the store's batches."""
