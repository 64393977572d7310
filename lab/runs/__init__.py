"""The life of a pipeline's runs: what the home remembers of them, and what happens next."""
