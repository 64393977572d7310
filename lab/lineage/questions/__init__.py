"""Impact, origin, privacy, root causes, history and differences."""
