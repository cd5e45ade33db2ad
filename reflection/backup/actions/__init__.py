"""Pushing, restoring and purging."""
