"""Suggested changes. Each is a thread that holds its section's text and the text proposed in its place."""
