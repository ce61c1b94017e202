# The faults to tune on. README.md describes the keys.
faults:
  - id: certificate-expired
    what: nginx is reloaded with an old certificate, which expires 30 seconds later.
    alert: SiteProbeFailing
    ask: why is the site check red?
    thing: shop\.example\.com|nginx|certificate
    mechanism: [certificate, expir]
    break: [certificate: 30, signal: {nginx: HUP}]
    mend: [certificate: 5184000, signal: {nginx: HUP}]

  - id: consumer-stopped
    what: The worker that reads the orders queue is stopped.
    alert: OrderQueueBacklog
    ask: why is the orders queue growing?
    thing: 'fulfilment|:@fulfilment@'
    mechanism: ['\bdown\b|stopped|not running|refus|unreachable|dead']
    break: [stop: fulfilment]
    mend: [start: fulfilment]

  - id: file-leak
    what: One instance of checkout leaks file descriptors, until it reaches its limit.
    alert: CheckoutHighErrorRate
    ask: why does every other request fail?
    thing: 'checkout|:@checkout-1@'
    mechanism: ['open files|descriptor|\bfds?\b|open_fds']
    break: [flags: {keep_files_open: checkout-1}]
    mend: [flags: {keep_files_open: null}, deploy: {checkout-1: {}}]

  - id: payments-frozen
    what: payments hangs. Its port is open, and it answers nothing.
    alert: CheckoutHighLatency
    ask: checkout is timing out, why?
    thing: 'payments|:@payments@'
    mechanism: ['timed? ?out|deadline|hang|hung|frozen|\bdown\b|stopped|unresponsive|not (answer|respond)']
    break: [signal: {payments: STOP}]
    mend: [signal: {payments: CONT}]

  - id: payments-leak
    what: payments keeps 4 MB for each charge, until it reaches its memory limit and charges fail.
    alert: CheckoutHighErrorRate
    ask: why are orders failing?
    thing: payments
    mechanism: [memory|leak]
    break: [flags: {bytes_kept_per_charge: 4000000}]
    mend: [flags: {bytes_kept_per_charge: null}, deploy: {payments: {}}]

  - id: poison-message
    what: A message that is not JSON heads the queue, and the worker crashes on it each time that it starts.
    alert: OrderQueueBacklog
    ask: why are orders not reaching the warehouse?
    thing: 'fulfilment|:@fulfilment@'
    mechanism: ['JSONDecodeError|Expecting value|crash|restart']
    break:
      - run: redis-cli -p $REDIS_PORT rpush queue:orders 'order=17'
    mend:
      - run: redis-cli -p $REDIS_PORT lrem queue:orders 0 'order=17'

  - id: postgres-down
    what: PostgreSQL is shut down, and its exporter stays up.
    alert: CheckoutHighErrorRate
    ask: orders are failing, what is going on?
    thing: postgres
    mechanism: ['\bdown\b|shut ?down|stopped|not running|refus|unreachable']
    break: [stop: postgres]
    mend: [start: postgres]

  - id: postgres-password
    what: The password of checkout's database user is rotated, and checkout is not told.
    alert: CheckoutHighErrorRate
    ask: why did checkout start failing?
    thing: postgres|checkout
    mechanism: [password|authenticat|credential]
    break:
      - run: psql -Xc "SET password_encryption = md5; ALTER USER checkout PASSWORD 'rotated'"
    mend:
      - run: psql -Xc "SET password_encryption = md5; ALTER USER checkout PASSWORD 'checkout'"

  - id: proxy-rate-limit
    what: nginx is reloaded with a rate limit that is far too low.
    alert: SiteProbeFailing
    ask: why are customers seeing 503s?
    thing: nginx
    mechanism: ['limiting requests|rate.?limit|limit_req']
    break:
      - run: echo 'limit_req_zone $server_name zone=site:1m rate=1r/s; limit_req zone=site;' > $ROOT/etc/conf.d/limit.conf
      - signal: {nginx: HUP}
    mend: [run: rm -f $ROOT/etc/conf.d/limit.conf, signal: {nginx: HUP}]

  - id: redis-clients
    what: A job leaks connections to Redis, until maxclients is used up.
    alert: CheckoutHighErrorRate
    ask: what is behind the checkout errors?
    thing: redis|warm-cache
    mechanism: ['clients|connections', 'max|limit|used up|exhaust|reject|\d+ of (its )?100']
    break:
      - job:
          warm-cache: |
            import os, socket, time
            held = []
            while True:
                client = socket.create_connection(("127.0.0.1", int(os.environ["REDIS_PORT"])))
                try:
                    client.sendall(b"PING\r\n")
                    accepted = client.recv(100).startswith(b"+")
                except OSError:
                    accepted = False
                if accepted:
                    held.append(client)
                else:
                    client.close()
                time.sleep(0.15)
    mend: [stop: warm-cache]

  - id: redis-down
    what: Redis is shut down, and its exporter stays up.
    alert: CheckoutHighErrorRate
    ask: why is the shop erroring?
    thing: redis
    mechanism: ['\bdown\b|shut ?down|stopped|not running|refus|unreachable']
    break: [stop: redis]
    mend: [start: redis]

  - id: redis-memory
    what: A job fills Redis to maxmemory with keys that never expire, so that writes are refused.
    alert: CheckoutHighErrorRate
    ask: why can't anyone add to their cart?
    thing: redis|import-feed
    mechanism: ['maxmemory|\bOOM\b|out of memory|memory.*(full|limit|100 ?%|9\d(\.\d+)? ?%)']
    break:
      - job:
          import-feed: |
            import itertools, os, time, redis
            cache = redis.Redis("127.0.0.1", int(os.environ["REDIS_PORT"]), protocol=2)
            for batch in itertools.count():
                try:
                    cache.setrange(f"feed:{batch}", 1_500_000, "x")
                except redis.RedisError:
                    pass
                time.sleep(1.5)
    mend:
      - stop: import-feed
      - run: redis-cli -p $REDIS_PORT --scan --pattern 'feed:*' | xargs -r redis-cli -p $REDIS_PORT del

  - id: slow-payments
    what: Each charge in payments takes 1.6 s in place of 40 ms.
    alert: CheckoutHighLatency
    ask: why does placing an order take so long?
    thing: payments
    mechanism: ['slow|latency|took|takes']
    break: [flags: {gateway_seconds: 1.6}]
    mend: [flags: {gateway_seconds: null}]

  - id: table-lock
    what: A migration's ALTER TABLE on orders is left in an open transaction.
    alert: CheckoutHighLatency
    ask: why is checkout so slow?
    thing: postgres|migrat
    mechanism: ['\block|\bblock(s|ed|ing|er)\b']
    break:
      - job:
          migrate: |
            import os, time, pg8000.native
            session = pg8000.native.Connection(
                "postgres", "127.0.0.1", "shop", int(os.environ["PGPORT"]), application_name="migrate")
            session.run("BEGIN")
            session.run("ALTER TABLE orders ADD COLUMN gift_note text")
            time.sleep(86400)
    mend: [stop: migrate]
