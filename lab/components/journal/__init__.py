"""Every lab runs the journal, which receives its OpenLineage events."""
