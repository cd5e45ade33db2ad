"""The tabs of a domain's settings."""
