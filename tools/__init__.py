"""Programs for those who work on the lab itself."""
