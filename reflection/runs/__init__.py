"""Runs: an agent works off a queue on its own, fenced in and supervised, and leaves evidence."""
