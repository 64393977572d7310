"""What the components that run on a JVM share. It is no component itself."""
