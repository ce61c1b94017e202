# Held out: whoever works on finding causes must not read this file. Its ids say nothing, so scores can be shown.
faults:
  - id: held-out-1
    what: A backup writes to the data volume without end.
    alert: DiskSpaceLow
    ask: what is eating the disk?
    thing: /data|backup
    mechanism: [backup]
    break:
      - job:
          db-backup: |
            import logging, os, time
            logging.basicConfig(level="INFO", format="%(asctime)s %(levelname)s %(message)s")
            path = os.environ["ROOT"] + "/data/shop.dump"
            with open(path, "wb", buffering=0) as dump:
                while dump.tell() < 86_000_000:
                    dump.write(b"x" * (4_000_000 if dump.tell() < 50_000_000 else 1_000_000))
                    logging.info("%d MB written to %s", dump.tell() / 1e6, path)
                    time.sleep(5)
                time.sleep(86400)
    mend: [stop: db-backup, run: rm -f $ROOT/data/shop.dump]

  - id: held-out-2
    what: payments is stopped.
    alert: CheckoutHighErrorRate
    ask: why can nobody pay?
    thing: 'payments|:@payments@'
    mechanism: ['\bdown\b|stopped|not running|refus|unreachable|dead']
    break: [stop: payments]
    mend: [start: payments]

  - id: held-out-3
    what: checkout 1.9.0 needs a field that baskets lack.
    alert: CheckoutHighErrorRate
    ask: why is checkout failing all of a sudden?
    thing: checkout
    mechanism: ['1\.9\.0']
    break:
      - deploy:
          checkout-1: {VERSION: 1.9.0, REQUIRED_FIELDS: total currency}
          checkout-2: {VERSION: 1.9.0, REQUIRED_FIELDS: total currency}
    mend:
      - deploy:
          checkout-1: {VERSION: 1.8.0, REQUIRED_FIELDS: total}
          checkout-2: {VERSION: 1.8.0, REQUIRED_FIELDS: total}

  - id: held-out-4
    what: PostgreSQL is left read-only after maintenance.
    alert: CheckoutHighErrorRate
    ask: people can browse but not buy, why?
    thing: postgres
    mechanism: ['read.only']
    break:
      - run: psql -Xc "ALTER SYSTEM SET default_transaction_read_only = on" -c "SELECT pg_reload_conf()"
    mend:
      - run: psql -Xc "ALTER SYSTEM RESET default_transaction_read_only" -c "SELECT pg_reload_conf()"

  - id: held-out-5
    what: The data volume fills up, so Redis cannot save and refuses writes.
    alert: CheckoutHighErrorRate
    ask: why are carts failing?
    thing: /data|export-images
    mechanism: ['\bfull\b|no space|100(\.0)? ?%|\b0 ?(B|bytes) (free|left)']
    break:
      - job:
          export-images: |
            import os, time
            with open(os.environ["ROOT"] + "/data/images.tar", "wb", buffering=0) as archive:
                while True:
                    try:
                        archive.write(b"x" * 4_000_000)
                    except OSError:
                        pass
                    time.sleep(1)
    mend: [stop: export-images, run: rm -f $ROOT/data/images.tar]

  - id: held-out-6
    what: One of checkout's two instances is stopped, and nginx goes on sending it half of the requests.
    alert: SiteProbeFailing
    ask: why is the site giving 502s?
    thing: 'checkout|:@checkout-2@'
    mechanism: ['\bdown\b|stopped|not running|refus|unreachable|dead', ':@checkout-2@|checkout-2']
    break: [stop: checkout-2]
    mend: [start: checkout-2]

  - id: held-out-7
    what: A reporting job opens connections and never closes them, until max_connections is used up.
    alert: CheckoutHighErrorRate
    ask: why are we throwing 500s?
    thing: postgres|report
    mechanism: ['connection|clients', 'max_connections|slots|too many|limit|used up|exhaust|\d+ of (its )?(40|37)']
    break:
      - job:
          sales-report: |
            import os, time, pg8000.native
            sessions = []
            while True:
                try:
                    sessions.append(pg8000.native.Connection(
                        "reporting", "127.0.0.1", "shop", int(os.environ["PGPORT"]), "reporting",
                        application_name="sales-report"))
                    sessions[-1].run("SELECT count(*) FROM orders")
                except pg8000.native.Error:
                    time.sleep(0.2)
                time.sleep(0.2)
    mend: [stop: sales-report]
