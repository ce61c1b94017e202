"""The functions behind the tools in the bundled tools.d."""
