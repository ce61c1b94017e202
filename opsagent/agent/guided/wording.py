"""Which of a question's own words a parameter may be, such as a service's name or a search."""

import re
from dataclasses import dataclass

from opsagent.agent.guided.entities import without
from opsagent.agent.guided.phrases import VAGUE, Phrase
from opsagent.agent.guided.profiles import SENTENCES
from opsagent.agent.guided.routing import Router
from opsagent.agent.guided.shortlist import Match
from opsagent.agent.guided.spans import LONGEST_NAME, spans
from opsagent.language.words import terms

_LONGEST_SENTENCE = 40
_HOSTS_PLACE = (
    r"(?i)\b(?:on|host|server|node|for|of) (?:the )?{0}\b(?!\s+[a-z]{{3,}}s\b)|\b{0}'s\b|^{0}\b ?[:：的]"
)


def strangers(router: Router, phrase: Phrase) -> list[str]:
    """A word in a host's place, as in "cpu on zeus". Left out, it would get this machine's figure."""
    words = spans(phrase.prose, 1, lambda term: router.shortlist.lexicon.knows(term) or term in VAGUE)
    words = [
        word for word in words if re.fullmatch(r"[A-Za-z][\w-]+", word, re.ASCII) and not phrase.is_remark
    ]
    return [word for word in words if re.search(_HOSTS_PLACE.format(word), phrase.text)][:1]


@dataclass
class Wording:
    router: Router
    match: Match
    name: str
    """Of the parameter."""

    @property
    def is_sentence(self) -> bool:
        return self._most_words > LONGEST_NAME

    def required(self, phrase: Phrase) -> list[str]:
        if self.is_sentence:
            return spans(phrase.text, self._most_words, self.match.profile.is_filler)
        # What is shaped like a name is the name. A limit, or a figure to calculate with, is none.
        shaped = [text for text in phrase.named("host", "url") if text not in self.router.hosts]
        if shaped and self._most_words < LONGEST_NAME and not self._has_rival:
            return shaped
        figures = [one for one in phrase.entities if one.kind in ("number", "duration", "date")]
        return spans(without(phrase.text, figures), self._most_words, self._is_filler)

    def last_resort(self, phrase: Phrase) -> list[str]:
        """For a search whose words are all the tool's own, as in "runbook for high CPU"."""
        profile = self.match.profile
        return (
            spans(phrase.text, self._most_words, profile.title.__contains__)
            if profile.tool.is_built_in
            else []
        )

    def optional(self, phrase: Phrase) -> list[str | None]:
        """A small model fills in whatever it is offered, so a word is offered only with a reason."""
        examples, habits = self.match.examples, self.match.profile.habits
        is_taught = any(self.name in example.params for example in examples[:2])
        if examples and not is_taught:
            return []
        kept = [one for one in phrase.entities if one.kind != "number" or not one.text.isdigit()]
        words = spans(without(phrase.text, kept), self._most_words, self._is_filler)
        constants = {
            value for name, habit in habits.items() if name != self.name for value in habit.constants
        }
        words = [word for word in words if word not in constants]
        is_called_for = not phrase.terms.isdisjoint(terms(self.name))
        if not is_called_for and (self._has_rival or habits[self.name].constants):
            words = [
                word for word in words if re.search(rf"\b(?:in|on|from) {re.escape(word)}\b", phrase.text)
            ]
        if not is_taught:
            words = [word for word in words if word.isascii()]
        is_sure = is_called_for or (is_taught and self.name in examples[0].params)
        return [*words] if is_sure or not words else [*words, None]

    @property
    def _most_words(self) -> int:
        lengths = [
            len(one.params[self.name].split()) for one in self.match.examples if self.name in one.params
        ]
        if self.name in SENTENCES or max(lengths, default=0) >= 5:
            return _LONGEST_SENTENCE
        return 4 if not lengths else 1 if max(lengths) == 1 else LONGEST_NAME

    @property
    def _has_rival(self) -> bool:
        """Another required parameter takes the question's words too."""
        habits, params = self.match.profile.habits, self.match.tool.params
        return any(habits[name].words and params[name].is_required for name in params if name != self.name)

    def _is_filler(self, term: str) -> bool:
        shortlist = self.router.shortlist
        is_arithmetic = any(
            one.computes and shortlist.lexicon.is_only_of(term, one) for one in shortlist.profiles
        )
        return self.match.profile.is_filler(term) or term in VAGUE or is_arithmetic
