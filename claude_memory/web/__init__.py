"""The web page, and MCP over HTTP, on a loopback port."""
