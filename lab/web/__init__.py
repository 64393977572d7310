"""The journal's HTTP server takes events and serves the live page."""
