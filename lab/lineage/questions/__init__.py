"""These modules answer questions about impact, origin, privacy, root causes, history and differences."""
