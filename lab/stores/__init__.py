"""Create and read topics, objects and tables."""
