"""PostgreSQL, MySQL and Redis, each through its own client, which brings the user's files and TLS with it."""
