"""Ranks the tools for a phrase, and says where none fits."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.resources import files

from opsagent.agent.guided.conversions import conversions
from opsagent.agent.guided.lexicon import UNKNOWN_WEIGHT, Lexicon
from opsagent.agent.guided.likeness import Embed, Likeness
from opsagent.agent.guided.phrases import Phrase
from opsagent.agent.guided.profiles import Profile, shape
from opsagent.language.words import located_terms
from opsagent.tools.declaration import Example, Tool

Signs = dict[str, float]
"""Measures of how well a phrase and a tool agree. None of them names a tool or a word."""

_NEAR = 0.45


@dataclass(frozen=True)
class Match:
    profile: Profile
    signs: Signs
    score: float
    """The log of the odds that this tool is meant, against none. It is above 0 for a tool worth calling."""
    shared: frozenset[str]
    """The phrase's terms that the tool uses."""
    named: frozenset[str]
    """Those of them that tell its subject."""
    examples: list[Example]
    """The likest first."""

    @property
    def tool(self) -> Tool:
        return self.profile.tool


class Shortlist:
    def __init__(self, tools: Mapping[str, Tool], embed: Embed | None) -> None:
        self.profiles = [Profile(tool) for tool in tools.values()]
        self.lexicon = Lexicon(self.profiles)
        self.weights: Signs = tomllib.loads(_bundled("weights.toml"))
        beyond = [Phrase.of(line) for line in _bundled("beyond.txt").splitlines() if line[:1] not in "#"]
        texts = [text for profile in self.profiles for text in profile.references]
        self._likeness = Likeness([*texts, *(phrase.gist for phrase in beyond)], embed)
        self._beyond = self._still_beyond(beyond)
        self._ranks: dict[Phrase, list[Match]] = {}

    def _still_beyond(self, phrases: list[Phrase]) -> list[Phrase]:
        """Less those that one of the user's tools is near to."""
        own = [profile for profile in self.profiles if not profile.tool.is_built_in]
        subjects = {term for profile in own for term in profile.title}
        self._likeness.prepare(profile.heading for profile in own)
        rows = [self._likeness.to(profile.heading, [phrase.gist for phrase in phrases]) for profile in own]
        return [
            phrase
            for n, phrase in enumerate(phrases)
            if subjects.isdisjoint(phrase.terms) and all(row[n] < _NEAR for row in rows)
        ]

    def prepare(self, phrases: Iterable[Phrase]) -> None:
        self._likeness.prepare(
            text for one in phrases for text in (one.gist, self._masked(one), *self._strange_words(one))
        )

    def rank(self, phrase: Phrase) -> list[Match]:
        """Every tool, the best first."""
        if phrase not in self._ranks:
            self.prepare([phrase])
            doubts = self._doubts(phrase)
            matches = [self._match(phrase, profile, doubts) for profile in self.profiles]
            self._ranks[phrase] = sorted(matches, key=lambda match: -match.score)
        return self._ranks[phrase]

    def _match(self, phrase: Phrase, profile: Profile, doubts: Signs) -> Match:
        shared = phrase.terms.intersection(profile.vocabulary)
        named = frozenset(term for term in shared if self.lexicon.is_subject(term, profile))
        meaning = self._likeness.to(phrase.gist, [one.gist for one in profile.phrases])
        wording = [self.lexicon.alike(phrase.terms, one.terms) for one in profile.phrases]
        signs = {
            **doubts,
            **self._meaning(phrase, profile, meaning),
            **self._wording(phrase, profile, shared),
            **self._fit(phrase, profile),
            "example_wording": max(wording, default=0),
            "subject": bool(named),
        }

        def unlikeness(n: int) -> float:
            same_hosts = bool(phrase.named("host")) == bool(profile.phrases[n].named("host"))
            return -(meaning[n] + 0.75 * wording[n] + 0.1 * same_hosts)

        examples = [profile.tool.examples[n] for n in sorted(range(len(meaning)), key=unlikeness)]
        score = sum(self.weights.get(name, 0) * sign for name, sign in signs.items())
        return Match(profile, signs, score, shared, named, examples)

    def _doubts(self, phrase: Phrase) -> Signs:
        """What speaks against every tool alike."""
        words = [term for term in phrase.terms if term[0] != "<"]
        strange = sum(self.lexicon.weight(term) for term in words if not self.lexicon.knows(term))
        return {
            "base": 1,
            "beyond": max(self._likeness.to(phrase.gist, [one.gist for one in self._beyond]), default=0),
            "beyond_wording": max(
                (self.lexicon.alike(phrase.terms, one.terms) for one in self._beyond), default=0
            ),
            "strange_share": strange / (sum(map(self.lexicon.weight, phrase.terms)) or 1),
        }

    def _meaning(self, phrase: Phrase, profile: Profile, examples: list[float]) -> Signs:
        (heading,) = self._likeness.to(phrase.gist, [profile.heading])
        masked = self._masked(phrase)
        (masked_heading,) = self._likeness.to(masked, [profile.heading])
        best = sorted([*examples, heading], reverse=True)
        words = self._strange_words(phrase)
        return {
            "best_meaning": best[0],
            "next_meaning": sum(best[:3]) / len(best[:3]),
            "heading": heading,
            "own_heading": max(heading, masked_heading) * (not profile.tool.is_built_in),
            "masked": max([0, *self._likeness.to(masked, profile.masked)]) if masked != phrase.gist else 0,
            "near_word": max([0.5, *(max([0, *self._likeness.to(word, profile.keywords)]) for word in words)])
            - 0.5,
        }

    def _wording(self, phrase: Phrase, profile: Profile, shared: frozenset[str]) -> Signs:
        lexicon, others = self.lexicon, set(phrase.terms - shared)
        others -= {term for choices in profile.choices.values() for term in choices}
        if profile.is_worded:
            # What it would take as a parameter does not count against it: in "runbook for high CPU", the CPU.
            words = sorted(term for term in others if term[0] != "<")
            if shared & {*profile.title, "<howto>"}:
                is_about_tools = not lexicon.titles.isdisjoint(profile.sample_words)
                others -= {term for term in words if is_about_tools or term not in lexicon.titles}
            else:
                others -= set([term for term in words if lexicon.may_be_a_name(term)][:2])
        claimed = sum(lexicon.claim(term, profile) for term in shared)
        return {
            "coverage": claimed / (sum(map(lexicon.weight, [*shared, *others])) + UNKNOWN_WEIGHT),
            "claimed": min(claimed, 2),
            "title": bool(shared & profile.title),
            "own_untitled": not profile.tool.is_built_in and not shared & profile.title,
            "own_unshared": not profile.tool.is_built_in and all(term[0] == "<" for term in shared),
            "whole_title": bool(profile.title) and profile.title <= shared,
            "marks": min(1, sum(lexicon.claim(term, profile) for term in shared if term[0] == "<")),
            "left_strange": min(1.5, sum(lexicon.weight(term) for term in others if not lexicon.knows(term))),
            "left_known": min(1.5, sum(lexicon.weight(term) for term in others if lexicon.knows(term))),
            "left_title": bool(others & lexicon.titles),
        }

    def _fit(self, phrase: Phrase, profile: Profile) -> Signs:
        """Whether the tool has a use for what the phrase names, and the phrase has what the tool needs."""
        kinds = {entity.kind for entity in phrase.entities}
        has_figures = bool(kinds & {"number", "duration", "date", "clock"}) or self.lexicon.is_cued(
            phrase, profile
        )
        has_name = bool(kinds - {"date", "duration"}) or any(map(self.lexicon.may_be_a_name, phrase.terms))
        special = kinds & {"query", "path", "url"}
        return {
            "own": not profile.tool.is_built_in,
            "no_examples": not profile.phrases,
            "change_asked": bool(profile.tool.mutates) and phrase.is_order,
            "change_unasked": bool(profile.tool.mutates) and not phrase.is_order,
            "no_change": not profile.tool.mutates and phrase.is_order,
            "no_subject_word": profile.tool.is_built_in and profile.title.isdisjoint(phrase.terms),
            "takes_subjects": bool(
                profile.title & phrase.terms and profile.sample_words & self.lexicon.titles
            ),
            "worded": profile.is_worded,
            "no_name": profile.is_worded and not has_name,
            "no_figures": profile.computes and not has_figures,
            "converts": profile.computes and profile.tool.is_built_in and bool(conversions(phrase.text, "")),
            "figure_unused": "number" in kinds and "number" not in profile.takes,
            "figures_used": profile.computes and "<numbers>" in phrase.terms,
            "figures_unused": not profile.computes and "<numbers>" in phrase.terms,
            "host_used": "host" in kinds and "host" in profile.takes,
            "host_unused": "host" in kinds and "host" not in profile.takes,
            "fleet_unused": "<fleet>" in phrase.terms and profile.is_local,
            "choice_named": any(phrase.terms & choices for choices in profile.choices.values()),
            "choice_missing": any(
                profile.tool.params[name].is_required and not phrase.terms & choices
                for name, choices in profile.choices.items()
            ),
            "same_shape": not profile.shapes.isdisjoint(map(shape, phrase.named("name", "host"))),
            "name_used": "name" in kinds and "name" in profile.takes,
            "name_unused": "name" in kinds and not ("name" in profile.takes or profile.is_worded),
            "special_used": bool(special & profile.takes),
            "special_unused": bool(special - profile.takes),
        }

    def _strange_words(self, phrase: Phrase) -> list[str]:
        text = phrase.prose
        return [
            text[start:end].lower()
            for term, start, end in located_terms(text)
            if not self.lexicon.knows(term)
        ][:8]

    def _masked(self, phrase: Phrase) -> str:
        """With X for what may be a name, so that "Is mailer up?" can be told to be like "Is cron running?"."""
        text = phrase.gist
        for term, start, end in reversed(located_terms(text)):
            if term.isascii() and self.lexicon.may_be_a_name(term):
                text = f"{text[:start]}X{text[end:]}"
        text = re.sub(r"X(?:[ _-]?X)+", "X", text)
        return text if len(re.findall(r"\bX\b", text, re.ASCII)) == 1 else phrase.gist


def _bundled(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
