"""One module per format of configuration spaces."""
