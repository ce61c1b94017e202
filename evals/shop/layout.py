"""What the shop is made of, and its figures when nothing is wrong."""

from dataclasses import dataclass, field

MIB, GIB, HOUR, DAY = 1 << 20, 1 << 30, 3600, 86400


@dataclass(frozen=True)
class Host:
    address: str
    cpu: float
    memory: float
    memory_gib: int
    disks: dict[str, tuple[int, float]]
    """Each mount's size in GiB, and the percentage used."""


@dataclass(frozen=True)
class Service:
    convention: str
    job: str
    hosts: tuple[str, ...]
    port: int
    version: str
    next_version: str
    routes: dict[str, float] = field(default_factory=dict)
    """Requests per second, over all instances."""
    error_percent: float = 0
    median_seconds: float = 0
    depends_on: tuple[str, ...] = ()


# The app hosts have their names only through node_uname_info.
HOSTS = {
    "edge-1": Host("edge-1", 18, 31, 8, {"/": (40, 35)}),
    "web-1": Host("web-1.shop.internal", 42, 48, 16, {"/": (80, 44), "/var/log": (50, 38)}),
    "web-2": Host("web-2.shop.internal", 39, 51, 16, {"/": (80, 46), "/var/log": (50, 41)}),
    "app-1": Host("10.0.1.11", 57, 44, 32, {"/": (100, 52)}),
    "app-2": Host("10.0.1.12", 33, 40, 32, {"/": (100, 27)}),
    "db-1": Host("db-1", 64, 72, 64, {"/": (100, 22), "/var/lib/postgresql": (500, 61)}),
}
_WEB, _APP = ("web-1", "web-2"), ("app-1", "app-2")
SERVICES = {
    "gateway": Service(
        "envoy", "gateway", ("edge-1",), 9901, "1.29.4", "1.30.1", {"ingress": 300}, 0.1, 0.06,
        ("checkout", "search", "cart"),
    ),
    "checkout": Service(
        "client", "checkout", _WEB, 8080, "2.14.0", "2.15.0", {"/checkout": 30, "/orders": 10}, 0.2, 0.08,
        ("payments", "cart", "postgres"),
    ),
    "search": Service(
        "micrometer", "spring", _APP, 8081, "5.3.1", "5.4.0", {"/search": 90, "/suggest": 60}, 0.1, 0.04
    ),
    "cart": Service(
        "otel", "shop/cart", _WEB, 9464, "0.9.7", "0.10.0", {"/cart": 70, "/cart/items": 20}, 0.3, 0.015,
        ("redis",),
    ),
    "payments": Service(
        "grpc", "payments", _APP, 9090, "1.8.2", "1.9.0", {"Charge": 22, "Refund": 2}, 0.5, 0.12, ("postgres",)
    ),
    "mailer": Service("summary", "mailer", ("app-2",), 9200, "3.1.0", "3.2.0", {"send": 6}, 1, 0.4),
    "postgres": Service("postgres", "postgres", ("db-1",), 9187, "15.6", "15.7"),
    "redis": Service("redis", "redis", ("db-1",), 9121, "7.2.4", "7.2.5"),
}  # fmt: skip
QUEUES = {"emails": 120, "receipts": 35}
CERTIFICATE_DAYS = {"shop.example.com": 61, "api.example.com": 143}


def instance(service, host):
    """The service `node` is a host's node_exporter."""
    return f"{HOSTS[host].address}:{9100 if service == 'node' else SERVICES[service].port}"
