"""What the shop's programs share. They are copied into the stack's folder and run there as scripts."""

import json
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import prometheus_client

prometheus_client.disable_created_metrics()
threading.stack_size(512 * 1024)


def flag(name):
    """A setting that a fault can change while the program runs, or None."""
    return json.loads(Path(os.environ["FLAGS"]).read_text()).get(name)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def reply(self, status, body, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        if self.path == "/metrics":
            self.reply(200, prometheus_client.generate_latest(), "text/plain; version=0.0.4")
        elif self.path == "/healthz":
            self.reply(200, b"{}")
        else:
            self.answer()

    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.answer()

    def answer(self):
        self.reply(404, b"{}")


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, handler, log):
        super().__init__(("127.0.0.1", int(os.environ["PORT"])), handler)
        self.log = log

    def get_request(self):
        try:
            return super().get_request()
        except OSError as error:
            self.log.error("accept failed: %s", error)
            time.sleep(1)
            raise

    def handle_error(self, request, client_address):
        self.log.warning("client went away before the reply")
