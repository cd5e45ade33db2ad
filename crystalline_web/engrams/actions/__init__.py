"""Changing engrams, attachments and policies. Each action checks its Caller under the write lock."""
