"""What checkout depends on. Another team's service: its metrics have other names, and it logs logfmt."""

import logging
import os
import random
import resource
import time

from prometheus_client import Counter, Gauge, Histogram
from serving import Handler, Server, flag

REQUESTS = Counter("payments_api_requests", "API requests by response code.", ["endpoint", "code"])
DURATION = Histogram("payments_api_latency_seconds", "API latency.", ["endpoint"])
Gauge("app_info", "Build information.", ["version"]).labels(os.environ["VERSION"]).set(1)

log = logging.getLogger("payments")
kept = []


def charge():
    kept.append(b"x" * (flag("bytes_kept_per_charge") or 0))
    # The card network is the one part that is not real.
    delay = (flag("gateway_seconds") or 0.04) * random.lognormvariate(0, 0.25)
    time.sleep(delay)
    if delay > 1:
        log.warning('msg="card gateway call took long" duration=%.2fs', delay)
    if random.random() < 0.004:
        raise ConnectionResetError("card gateway closed the connection")
    return 402 if random.random() < 0.05 else 201


class Payments(Handler):
    def answer(self):
        began = time.monotonic()
        try:
            code = charge()
        except (MemoryError, OSError) as error:
            code = 500
            log.error('msg="charge failed" err="%r"', error)
        REQUESTS.labels("/v1/charges", code).inc()
        DURATION.labels("/v1/charges").observe(time.monotonic() - began)
        self.reply(code, b"{}")


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (256 * 2**20,) * 2)
    layout = "time=%(asctime)s level=%(levelname)s %(message)s"
    logging.basicConfig(level=logging.INFO, format=layout, datefmt="%Y-%m-%dT%H:%M:%SZ")
    log.info('msg="server started" version=%s port=%s', os.environ["VERSION"], os.environ["PORT"])
    Server(Payments, log).serve_forever()
