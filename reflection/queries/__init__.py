"""Reads of pages, threads and files. Each takes a Caller, and gives only what the projection shows."""
