"""Lakes, servers and mounts for the tests."""
