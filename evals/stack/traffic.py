"""Customers: four requests a second through nginx, at random times, whether or not earlier ones were answered."""

import http.client
import random
import threading
import time
from contextlib import closing, suppress

PER_SECOND = 4
SHARES = {
    "GET /products/{product}": 50,
    "POST /checkout": 22,
    "POST /cart": 16,
    "GET /orders": 10,
    "GET /favicon.ico": 2,
}


def send(port, method, path):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=15)
    with suppress(OSError, http.client.HTTPException), closing(connection):
        connection.request(method, path, headers={"Host": "shop.example.com", "User-Agent": "Mozilla/5.0"})
        connection.getresponse().read()


def browse(port):
    while True:
        time.sleep(random.expovariate(PER_SECOND))
        (request,) = random.choices(list(SHARES), list(SHARES.values()))
        words = request.format(product=random.randint(1, 20)).split()
        threading.Thread(target=send, args=(port, *words), daemon=True).start()
