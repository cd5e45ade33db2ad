"""Engrams: the index of every domain's markdown, and all that reads and writes it."""
