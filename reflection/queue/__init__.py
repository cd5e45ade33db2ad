"""The reflect queue: what the pages of a domain are waiting for, worked out afresh for each caller."""
