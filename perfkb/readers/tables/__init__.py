"""Reading anybody's table, in four stages: cells, candidates, checks, plan.

`reading.py` leads through them.
"""
