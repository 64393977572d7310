"""The check `data.private.*`, which looks for a private column's values in the other datasets."""
