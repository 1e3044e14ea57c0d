"""Folders and archives of logs: files by a path pattern, what each says, and the runs they make."""
