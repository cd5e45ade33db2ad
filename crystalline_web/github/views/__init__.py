"""GitHub's screens in Fluid."""
