"""These helpers send OpenLineage events for the jobs that no listener describes fully.

The public modules are `datasets`, `batch`, `datastream` and `table`. None of them imports the lab.
"""
