"""The store's DDL, one file per format version."""
