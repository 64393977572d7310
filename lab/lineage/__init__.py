"""The graph, its readers, contracts and questions. Starts nothing."""
