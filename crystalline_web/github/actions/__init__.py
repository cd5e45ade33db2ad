"""What changes here, or on GitHub, because of the other."""
