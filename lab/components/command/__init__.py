"""Any program on this machine, as a pipeline."""
