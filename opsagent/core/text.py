"""Cuts text and lists down to size."""


def first_few(names: list[str], most: int) -> str:
    """`db-1, db-2 and 3 more`."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def counted(count: int, noun: str) -> str:
    """`no lines`, `1 line`, `1,200 lines`."""
    return f"{count or 'no':{',' if count else ''}} {noun}{'' if count == 1 else 's'}"


def one_line(text: str, limit: int) -> str:
    line = " ".join(text[: limit * 20].split())
    if len(line) <= limit:
        return line
    return (line[: limit - 3].rpartition(" ")[0] or line[: limit - 4]) + " ..."


def shorten(text: str, limit: int, skipped_bytes: int = 0) -> str:
    """At most `limit` characters: the head and the tail, and between them how much is left out."""
    if len(text) <= limit and not skipped_bytes:
        return text
    room = min(len(text), max(0, limit - 50))
    head, tail = text[: room * 2 // 3], text[len(text) - room // 3 :]
    # Whole lines where there are any: half a figure would read as another figure.
    head = head.rpartition("\n")[0] if "\n" in head[len(head) // 2 :] else head
    tail = tail.partition("\n")[2] if "\n" in tail[: len(tail) // 2] else tail
    left_out = len(text[len(head) : len(text) - len(tail)].encode(errors="replace")) + skipped_bytes
    return f"{head}\n[... {left_out:,} bytes left out ...]\n{tail}"[:limit]
