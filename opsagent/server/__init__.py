"""The HTTP API and the web page. Importing this package loads none of their libraries."""

from importlib.util import find_spec

from opsagent.core.errors import UsageError


def require_extra() -> None:
    missing = [name for name in ("starlette", "uvicorn", "prometheus_client") if not find_spec(name)]
    if missing:
        raise UsageError(
            f"The server needs the extra `server` ({', '.join(missing)} not installed). "
            "In the checkout, run: pip install '.[server]'"
        )
