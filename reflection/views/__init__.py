"""Fluid's screens for pages, threads and the Review. Each shows what one query or action gives it."""
