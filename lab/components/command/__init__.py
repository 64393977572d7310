"""This component runs any program on this machine as a pipeline."""
