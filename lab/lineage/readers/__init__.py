"""Read events and graphs from files, streams and Marquez."""
