"""A small book club to look around in."""
