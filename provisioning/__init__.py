"""Skills, commands, agents and MCP servers that domains ship into coding harnesses."""
