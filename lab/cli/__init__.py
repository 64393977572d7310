"""The command line parses options and prints results. The logic is in the other packages."""
