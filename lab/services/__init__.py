"""One inert declaration per server, read by both runtimes."""
