"""The HTTP server: the event endpoint and the live page."""
