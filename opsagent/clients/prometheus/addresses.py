"""The host and the port in an `instance` label."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Address:
    name: str
    port: str

    @classmethod
    def parse(cls, text: str) -> "Address":
        text = text.strip().lower()
        if "://" in text:  # a probed URL
            text = re.split(r"[/?#]", text.partition("://")[2])[0].rpartition("@")[2] or text
        match = re.fullmatch(r"\[(.+)\](?::(\d+))?", text) or re.fullmatch(r"([^:]+):(\d+)", text)
        return cls(match[1].rstrip("."), match[2] or "") if match else cls(text.rstrip("."), "")

    @property
    def short(self) -> str:
        """Without its domain. An IP address has none."""
        return self.name if re.fullmatch(r"[\d.]+|.*:.*", self.name) else self.name.partition(".")[0]

    def means(self, other: "Address") -> bool:
        """The same host. Only a port or a domain may be missing from one of them."""
        if self.port and other.port and self.port != other.port:
            return False
        return self.name in (other.name, other.short) or self.short == other.name

    def is_socket(self, other: "Address") -> bool:
        """The same host and port, by any of loopback's names."""
        loopback = {"localhost", "127.0.0.1", "::1"}
        return (
            bool(self.port)
            and self.port == other.port
            and ({self.name, other.name} <= loopback or self.means(other))
        )
