"""The consumer of the orders queue. A job leaves the queue only when it is done."""

import json
import logging
import os
import random
import threading
import time

import redis
from prometheus_client import Counter, Histogram
from redis.backoff import NoBackoff
from redis.retry import Retry
from serving import Handler, Server

JOBS = Counter("worker_jobs_processed", "Jobs finished.", ["queue"]).labels("orders")
DURATION = Histogram("worker_job_duration_seconds", "Time for one job.", ["queue"]).labels("orders")

log = logging.getLogger("fulfilment")


def work(queue):
    while job := queue.lrange("queue:orders", -1, -1):
        with DURATION.time():
            order = json.loads(job[0])["order"]
            time.sleep(random.uniform(0.02, 0.08))
        queue.rpop("queue:orders")
        JOBS.inc()
        log.info("order %s sent to the warehouse", order)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s [%(name)s] %(message)s")
    log.info("worker started, reading queue:orders")
    threading.Thread(target=Server(Handler, log).serve_forever, daemon=True).start()
    queue = redis.Redis("127.0.0.1", int(os.environ["REDIS_PORT"]), retry=Retry(NoBackoff(), 0), protocol=2)
    while True:
        time.sleep(1)
        try:
            work(queue)
        except redis.RedisError as error:
            log.error("cannot read the queue: %s", error)
            time.sleep(4)
