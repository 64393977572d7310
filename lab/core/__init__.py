"""Every other package builds on these protocols, errors and helpers for files, HTTP, steps and waiting."""
