"""Fluid's screens for engrams."""
