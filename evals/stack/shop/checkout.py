"""The web service. It uses PostgreSQL, Redis and payments, and logs JSON."""

import http.client
import json
import logging
import os
import random
import resource
import threading
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

import pg8000.native
import redis
from prometheus_client import Counter, Gauge, Histogram
from redis.backoff import NoBackoff
from redis.retry import Retry
from serving import Handler, Server, flag

VERSION = os.environ["VERSION"]
POOL_SIZE = 5
CONNECTION_LIFETIME = 15
BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)

REQUESTS = Counter("http_requests", "Requests answered.", ["method", "handler", "status"])
DURATION = Histogram(
    "http_request_duration_seconds", "Time to answer a request.", ["handler"], buckets=BUCKETS
)
ORDERS = Counter("checkout_orders", "Orders placed.")
IN_USE = Gauge("db_pool_connections_in_use", "Database connections that are checked out.")
Gauge("db_pool_connections_max", "Size of the database pool.").set(POOL_SIZE)
Gauge("checkout_build_info", "The running build.", ["version"]).labels(VERSION).set(1)

log = logging.getLogger("checkout")
slots, idle, kept_open = threading.Semaphore(POOL_SIZE), [], []
cache = redis.Redis(
    "127.0.0.1", int(os.environ["REDIS_PORT"]), socket_timeout=2, retry=Retry(NoBackoff(), 0), protocol=2
)


class JsonLines(logging.Formatter):
    def format(self, record):
        stamp = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {
            "ts": stamp.replace("+00:00", "Z"),
            "level": record.levelname.lower(),
            "msg": record.getMessage(),
        }
        line |= getattr(record, "fields", {})
        if record.exc_info:
            line["stack"] = self.formatException(record.exc_info)
        return json.dumps(line)


@contextmanager
def database():
    if not slots.acquire(timeout=2):
        raise TimeoutError(f"no connection free in the pool of {POOL_SIZE} after 2 s")
    IN_USE.inc()
    connection, opened = None, 0.0
    try:
        with suppress(IndexError):
            connection, opened = idle.pop(0)
        if connection is None:
            opened = time.monotonic()
            connection = pg8000.native.Connection(
                "checkout",
                "127.0.0.1",
                "shop",
                int(os.environ["PGPORT"]),
                "checkout",
                application_name="checkout",
            )
        yield connection
        if time.monotonic() - opened < CONNECTION_LIFETIME:
            idle.append((connection, opened))
            connection = None
    finally:
        if connection:
            with suppress(pg8000.native.InterfaceError):
                connection.close()
        IN_USE.dec()
        slots.release()


def close_idle_cache_connections():
    while True:
        time.sleep(CONNECTION_LIFETIME)
        cache.connection_pool.disconnect(inuse_connections=False)


def product(number):
    if cache.get(f"product:{number}") is None:
        with database() as connection:
            rows = connection.run("SELECT name, price FROM products WHERE id = :id", id=number)
        cache.set(f"product:{number}", json.dumps(rows), ex=random.randint(40, 80))
    return 200


def cart(number):
    cache.set(f"cart:{number}", "x" * 200, ex=60)
    return 200


def orders(number):
    with database() as connection:
        connection.run(
            "SELECT id, total FROM orders WHERE customer_id = :id ORDER BY id DESC LIMIT 10", id=number
        )
    return 200


def charge():
    address = os.environ["PAYMENTS"]
    connection = http.client.HTTPConnection(address, timeout=3)
    try:
        connection.request("POST", "/v1/charges", b"{}")
        reply = connection.getresponse()
        reply.read()
    except OSError as error:
        raise RuntimeError(f"POST http://{address}/v1/charges: {error}") from None
    finally:
        connection.close()
    if reply.status >= 500:
        raise RuntimeError(f"POST http://{address}/v1/charges: status {reply.status}")
    return reply.status


def checkout(number):
    basket = {"customer": number, "total": random.randint(500, 9000)}
    for field in os.environ.get("REQUIRED_FIELDS", "total").split():
        log.debug("%s is %s", field, basket[field])
    if charge() == 402:
        log.warning("card declined", extra={"fields": {"customer": number}})
        return 402
    with database() as connection:
        insert = "INSERT INTO orders (customer_id, total) VALUES (:customer, :total) RETURNING id"
        ((order,),) = connection.run(insert, **basket)
    cache.lpush("queue:orders", json.dumps({"order": order}))
    ORDERS.inc()
    log.info("order placed", extra={"fields": {"order": order}})
    return 201


ROUTES = {
    "products": ("/products/:id", product),
    "cart": ("/cart", cart),
    "orders": ("/orders", orders),
    "checkout": ("/checkout", checkout),
}


class Checkout(Handler):
    def answer(self):
        began, parts = time.monotonic(), self.path.split("/")
        route, action = ROUTES.get(parts[1], ("other", lambda _: 404))
        try:
            if flag("keep_files_open") == os.environ["NAME"]:
                kept_open.extend(os.open(os.devnull, os.O_RDONLY) for _ in range(2))
            status = action(int(parts[-1]) if parts[-1].isdigit() else random.randint(1, 500))
        except Exception as error:
            status = 500
            fields = {"method": self.command, "path": self.path, "error": f"{type(error).__name__}: {error}"}
            log.exception("request failed", extra={"fields": fields})
        REQUESTS.labels(self.command, route, status).inc()
        DURATION.labels(route).observe(time.monotonic() - began)
        self.reply(status, b"{}")


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    logging.basicConfig(level=logging.INFO)
    logging.root.handlers[0].setFormatter(JsonLines())
    log.info("listening", extra={"fields": {"version": VERSION, "addr": f"127.0.0.1:{os.environ['PORT']}"}})
    threading.Thread(target=close_idle_cache_connections, daemon=True).start()
    Server(Checkout, log).serve_forever()
