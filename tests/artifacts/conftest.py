from tests.artifacts.machine import machine, server

__all__ = ["machine", "server"]
