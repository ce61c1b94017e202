description: Redis's memory, clients, saving, replication and slow commands.
programs: [redis-cli]
signs: [/var/lib/redis, /etc/redis]
probe: {tool: redis_health}
settings:
  url: {description: "Such as redis://:PASSWORD@cache-1:6379, or rediss:// for TLS", default: "redis://localhost"}
  ca_file: {description: "For rediss://, where the system does not trust the server's certificate", default: ""}
