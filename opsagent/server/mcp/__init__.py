"""opsagent as an MCP server: on stdio, and at /mcp. Only `protocol` and `stdio` import the SDK."""
