"""The components that run on a JVM share this code. It is no component itself."""
