"""These commands get a machine or a project ready, and start nothing."""
