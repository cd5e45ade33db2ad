"""`crystalline github`, `origin` and `connect github`."""
