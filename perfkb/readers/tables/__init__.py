"""Tables as people save them: from a file to typed columns, whatever the columns mean."""
