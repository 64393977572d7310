"""Where servers run: local processes or containers, behind one interface."""
