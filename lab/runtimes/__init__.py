"""A runtime runs servers, as local processes or as containers, behind one interface."""
