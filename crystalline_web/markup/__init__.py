"""Markdown and YAML as people write them. Nothing here imports Django."""
