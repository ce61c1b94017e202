description: Redis's memory, clients, saving, replication and slow commands.
programs: [redis-cli]
signs: [/var/lib/redis, /etc/redis]
probe: {tool: redis_health}
settings:
  url: {description: "Such as redis://:PASSWORD@cache-1:6379, or rediss:// for TLS", default: "redis://localhost"}
  ca_file: {description: "For rediss://, where the system does not trust the server's certificate", default: ""}
  cert_file: {description: "For rediss://, where the server asks for a client's certificate", default: ""}
  key_file: {description: "The private key of cert_file, unless that holds it too", default: ""}
