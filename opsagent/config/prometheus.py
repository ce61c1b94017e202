"""The `prometheus` section of config.yaml."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from opsagent.config.endpoint import Endpoint
from opsagent.config.fields import Seconds

_MATCHER = r"""\s*([A-Za-z_]\w*|"[^"]+")\s*(=~|!~|!=|=)\s*("(?:[^"\\]|\\.)*"|'[^']*'|[^\s,"'{}\\]+)\s*"""


def parse_matchers(text: str) -> str:
    """As PromQL writes them. Braces around them, and the quotes of a plain value, may be left out."""
    inside = text.strip().removeprefix("{").removesuffix("}").rstrip(", ")
    if not re.fullmatch(f"{_MATCHER}(,{_MATCHER})*", inside):
        raise ValueError(f"""must be label matchers, such as 'result="failed"', not {text!r}""")
    return ",".join(
        label + operator + (value if value[0] in "\"'" else f'"{value}"')
        for label, operator, value in re.findall(_MATCHER, inside)
    )


def parse_metric_name(text: str) -> str:
    if not re.fullmatch(r"[^\s{}()\[\]]+", text.strip()):
        raise ValueError(f"must be the name of one metric, with no labels or functions, not {text!r}")
    return text.strip()


@dataclass(frozen=True)
class ServiceSettings:
    requests: Annotated[str, parse_metric_name] | None = None
    errors: Annotated[str, parse_matchers] | None = None
    latency: Annotated[str, parse_metric_name] | None = None
    logs: list[Path] = field(default_factory=list)
    depends_on: list[str] = field(default_factory=list)

    @property
    def latency_family(self) -> str | None:
        return self.latency and re.sub(r"_(bucket|sum|count)$", "", self.latency)


@dataclass(frozen=True)
class CatalogSettings:
    max_age: Seconds
    service_label: str | None
    services: dict[str, ServiceSettings]


@dataclass(frozen=True)
class PrometheusSettings(Endpoint):
    catalog: CatalogSettings = field(kw_only=True)
