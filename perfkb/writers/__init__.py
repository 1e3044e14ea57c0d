"""Files that perfkb writes: ASlib scenarios, and the rules for where any file may go."""
