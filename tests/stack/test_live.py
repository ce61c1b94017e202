import json
import os
import subprocess
import sys

from evals.stack import live, programs
from tests.support import needs


def test_the_stack_starts_breaks_mends_and_leaves_nothing():
    for name in programs.not_installed():
        needs.program(name)
    with live.running(interval=1) as stack:

        def run(*words):
            argv, env = stack.command(sys.executable, "-m", *words), os.environ | stack.variables
            return subprocess.run(
                argv, env=env, cwd=needs.ROOT, capture_output=True, text=True, check=True
            ).stdout

        for promql in (
            "pg_up == 1",
            "nginx_up == 1",
            "probe_success == 1",
            'http_requests_total{status="200"}',
        ):
            live.until(lambda promql=promql: stack.query(promql), promql, 60)
        assert json.loads(run("opsagent", "tools", "run", "pg_connections", "--json"))["status"] == "ok"
        run("evals.stack", "on", "redis-down")
        live.until(lambda: stack.query("redis_up == 0"), "Redis to be down", 60)
        run("evals.stack", "off", "redis-down")
        live.until(lambda: stack.query("redis_up == 1"), "Redis to be back", 60)
    assert not stack.root.exists()
    assert not os.path.exists(f"/proc/{stack.pid}")
