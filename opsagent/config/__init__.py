"""Settings, the YAML reader, and where files live."""
