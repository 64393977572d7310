"""The lab file and the settings, parsed into frozen models."""
