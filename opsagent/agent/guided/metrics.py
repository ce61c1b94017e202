"""Finds the metric that a question means, and the PromQL for what it asks of it. A small model writes none."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from opsagent.agent.guided.lexicon import Lexicon
from opsagent.agent.guided.phrases import Phrase
from opsagent.language.words import located_terms, terms
from opsagent.sources.prometheus.names import Index

_UNITS = frozenset(terms("total seconds bytes count ratio info"))
_RATE = re.compile(r"(?i)\brate\b|\b(?:per|a) sec(?:ond)?\b|/s\b|\b[qr]ps\b|\bhow fast\b|每秒|速率")
_OPERATIONS = {
    "count": r"\b(?:how many|number of) (?:series|instances|targets|hosts)\b|\bcount\b|多少[条个]序列",
    "topk": r"\b(?:highest|max(?:imum)?|biggest|largest|most)\b|最[高大多]",
    "bottomk": r"\b(?:lowest|min(?:imum)?|smallest|least|fewest)\b|最[低小少]",
    "avg": r"\b(?:average|avg|mean)\b|平均",
    "sum": r"\b(?:sum|total|combined|overall|add up)\b|总[和共计数]|合计|一共",
}
_HOW_MANY = re.compile(r"(?i)\b(top|bottom) ?(\d{1,2})\b")


@dataclass
class Metrics:
    index: Index
    names: frozenset[str]

    @cached_property
    def _words(self) -> dict[str, set[str]]:
        """Less the exporter's prefix and the unit, which nobody says."""
        found = {name: [term for term in terms(name) if term not in _UNITS] for name in sorted(self.names)}
        return {name: set(words[1:] if words[2:] else words) for name, words in found.items()}

    def spelt(self, phrase: Phrase, lexicon: Lexicon) -> str:
        """With the name in place of its words, as for "replication lag", unless those are a tool's subject."""
        if phrase.named("query", "name") or lexicon.names_a_tool(phrase) or "<howto>" in phrase.terms:
            return phrase.text
        located = located_terms(phrase.text.replace("延迟", "滞后"))
        said = {term for term, _, _ in located}
        fitting = [name for name, words in self._words.items() if len(words) > 1 and words <= said]
        if not fitting:
            return phrase.text
        name = min(fitting, key=lambda name: (-len(self._words[name]), len(name)))
        text, replacement = phrase.text, f" {name} "
        for term, start, end in reversed(located):
            if term in self._words[name]:
                text, replacement = f"{text[:start]}{replacement}{text[end:]}", ""
        return " ".join(text.split())

    def query(self, metric: str, phrase: Phrase, hosts: Sequence[str]) -> str:
        words = phrase.text.replace(metric, " ")
        matchers = ",".join(self._matchers(metric, words, hosts))
        query = f"{metric}{{{matchers}}}" if matchers else metric
        labels = [*self.index.labels(metric), "instance"]
        spoken = re.sub(r"(?i)\b(?:host|server|node)\b", "instance", words)
        groups = [one for one in labels if re.search(rf"(?i)(?:\b(?:by|per|each|which) |按 ?){one}", spoken)]
        # Of a range, the summary gives the mean and the peak.
        asked = [name for name, pattern in _OPERATIONS.items() if re.search(pattern, words, re.IGNORECASE)]
        operation = asked[0] if asked and not phrase.named("date", "duration") else ""
        by = f" by ({', '.join(groups)}) " if groups else ""
        if metric.endswith(("_total", "_count")) and _RATE.search(words):
            query = f"rate({query}[5m])"
            if operation in ("", "topk", "bottomk") and (by or not operation):
                query = f"sum{by}({query})"
        if some := _HOW_MANY.search(words):
            return f"{some[1].lower()}k({some[2]}, {query})"
        if operation in ("topk", "bottomk"):
            return f"{operation}(1, {query})"
        return f"{operation}{by}({query})" if operation else query

    def _matchers(self, metric: str, words: str, hosts: Sequence[str]) -> Iterator[str]:
        from opsagent.sources.prometheus.client import any_of, quote

        found = {"instance": [one for host in hosts for one in self.index.instances(metric, host) or [host]]}
        for host in hosts:
            words = words.replace(host, " ")
        said = {word.rstrip(".") for word in re.findall(r"[\w./:-]+", words.lower(), re.ASCII)}
        said |= {word.removesuffix("s") for word in said}
        for label, values in self.index.labels(metric).items():
            # "Over 500" is a limit, and "500s" or "status 500" a label.
            found[label] = [
                value
                for value in values
                if value.lower() in said and (terms(value) or label in said or f"{value}s" in words)
            ]
            said -= {value.lower() for value in found[label]}
        for label, values in found.items():
            if values:
                yield f"{label}=~{any_of(values)}" if values[1:] else f"{label}={quote(values[0])}"
