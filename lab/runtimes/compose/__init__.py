"""This runtime runs servers as the containers of a compose project."""
