prometheus: {url: "http://127.0.0.1:@prometheus@"}
alertmanager: {url: "http://127.0.0.1:@alertmanager@"}
packs:
  postgres: {url: "postgresql://monitor:watch-the-shop@127.0.0.1:@postgres@/shop"}
  redis: {url: "redis://127.0.0.1:@redis@"}
logs: {allow: ["@root@/var/log"]}
# Not what a new user writes: it keeps every request on this machine.
wikipedia: {url: "http://127.0.0.1:@prometheus@/no-wikipedia"}
