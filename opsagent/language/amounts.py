"""Figures as observations spell them: short, and with their unit."""

import math

from opsagent.language.units import filled_by, seconds_in


def number(value: float) -> str:
    """Whole numbers in full; others to two decimals, or three significant digits where that is more."""
    if float(value).is_integer() and abs(value) < 1e15:
        return str(int(value))
    if not 1 <= abs(value) < 1e15:
        return f"{value:.3g}"
    return f"{value:.2f}".rstrip("0").rstrip(".")


def percent(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0") + "%"


def size(byte_count: float) -> str:
    for unit in ("bytes", "KiB", "MiB", "GiB", "TiB", "PiB"):
        if abs(byte_count) < 1024 or unit == "PiB":
            break
        byte_count /= 1024
    return f"{byte_count:.{2 if abs(byte_count) < 10 else 1}f}".rstrip("0").rstrip(".") + f" {unit}"


def span(seconds: float) -> str:
    unit = filled_by(seconds)
    count = f"{seconds / seconds_in(unit):.1f}".removesuffix(".0")
    return f"{count} {unit}{'' if count == '1' else 's'}"


def in_unit(value: float | str, unit: str | None) -> str:
    """A reading's value, as people write one of that unit."""
    if isinstance(value, str):
        return value
    if not math.isfinite(value):
        return "unknown" if math.isnan(value) else "infinite"
    match unit:
        case "percent":
            return f"{number(value)}%"
        case "bytes":
            return size(value)
        case "bytes_per_second":
            return f"{size(value)}/s"
        case "per_second":
            return f"{number(value)}/s"
        case "seconds" if abs(value) >= 120:
            return span(value)
        case "seconds":
            return f"{number(value * 1000)} ms" if 0 < abs(value) < 1 else f"{number(value)} s"
    return f"{number(value)} {unit or ''}".strip()
