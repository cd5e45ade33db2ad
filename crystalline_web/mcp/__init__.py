"""The door for agents. Only the modules that speak the protocol import the `mcp` SDK."""
