"""Submit, watch and stop a job: one module per engine."""
