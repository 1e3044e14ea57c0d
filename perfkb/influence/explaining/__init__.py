"""What a model or two samples say about each option."""
