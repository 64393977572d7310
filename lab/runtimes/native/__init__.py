"""This runtime runs servers as local processes on loopback."""
