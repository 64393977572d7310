"""Servers as local processes on loopback."""
