"""Servers as the containers of a compose project."""
