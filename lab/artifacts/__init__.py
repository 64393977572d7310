"""Fetch, check and cache the pinned jars, programs and Python packages."""
