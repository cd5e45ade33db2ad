"""Reads of accounts and access. Each takes a Caller and gives plain values that any door can present."""
