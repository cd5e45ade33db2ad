"""Backing up and restoring what no domain's folder holds: the database, the keys and virtual domains."""
