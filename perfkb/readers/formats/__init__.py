"""One module per format of result files, each producing the store's batches."""
