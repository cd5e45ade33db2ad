"""Running the server: one port, and the work that goes on beside it."""
