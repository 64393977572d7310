"""Commands and terminal output; no logic."""
