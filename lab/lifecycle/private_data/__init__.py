"""The check `data.private.*` looks for a private column's values in the other datasets."""
