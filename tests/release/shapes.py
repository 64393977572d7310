"""Compare JSON documents by their keys."""


def key_paths(document, prefix=""):
    """Every key, as `outer.inner`. The entries of a list share their path."""
    if isinstance(document, list):
        return {path for each in document for path in key_paths(each, prefix)}
    if not isinstance(document, dict):
        return set()
    return {
        path
        for key, value in document.items()
        for path in (prefix + key, *key_paths(value, f"{prefix}{key}."))
    }


def lost_keys(old, new):
    return sorted(key_paths(old) - key_paths(new))
