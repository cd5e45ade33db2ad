"""A laptop connected to a server: its domains, in this machine's own MCP server."""
