"""This package reads the lab file and the settings into frozen models."""
