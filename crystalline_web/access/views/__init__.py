"""Fluid's screens for signing in, profiles and accounts."""
