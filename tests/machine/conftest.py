from tests.runner.conftest import serve, short_waits

__all__ = ["serve", "short_waits"]
