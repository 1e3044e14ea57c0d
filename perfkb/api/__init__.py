"""The library: `KnowledgeBase`, with the verbs of the command line."""
