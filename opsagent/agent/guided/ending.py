"""Makes a run's answer of the model's draft, the tools' own words, and what could not be found out."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from opsagent.agent.guided import answering, drafts, verdict
from opsagent.agent.guided.notes import notes_on, quote, speaks_for_itself
from opsagent.agent.guided.phrases import Phrase
from opsagent.agent.guided.superlatives import without_figures
from opsagent.agent.guided.walk import Findings
from opsagent.agent.replies.parse import Answer, Unable
from opsagent.core.records import Step, Verdict, as_text
from opsagent.core.text import one_line
from opsagent.models.base import Prompt
from opsagent.tools.declaration import Tool

_SAYS = {
    "beyond": ("None of the tools can answer this: {}", "没有工具能回答这个问题：“{}”"),
    "failed": ("I could not find out. {}", "无法查到结果，工具调用失败：“{}”"),
    "empty": ("{}", "没有查到数据：“{}”"),
    "past": ("Past its limit: {}", "超出了正常范围：“{}”"),
    "within": ("None of these readings is past its limit.", "这些读数都在正常范围内。"),
    "quoted": ("{}", "查询结果如下，引自工具的原文：\n“{}”"),
}
_CHINESE_VERDICTS: dict[Verdict | None, str] = {"ok": "正常", "warning": "需要注意", "critical": "异常"}


@dataclass
class Ending:
    question: Phrase
    findings: Findings
    tools: Mapping[str, Tool]
    hosts: Sequence[str]
    is_check: bool

    @cached_property
    def _found(self) -> list[Step]:
        return [step for step in self.findings.steps if step.status == "ok"]

    @cached_property
    def _notes(self) -> list[str]:
        notes = zip(self._found, notes_on(self._found, self.tools, self.question), strict=True)
        return [without_figures(note) if step in self.findings.pointing else note for step, note in notes]

    def prompt(self, reflecting: bool) -> Prompt | Answer | Unable:
        steps = self.findings.steps
        if not steps:
            return Unable(self._say("beyond", self.question.text))
        if not any(step.succeeded for step in steps):
            return Unable(self._say("failed", " ".join(one_line(step.observation, 300) for step in steps)))
        if self.is_check:
            return self._judge.prompt() or self._verdict("")
        survey = self._survey()
        if survey or not self._found or any(map(_is_wanted_whole, self._found)):
            return self._quoted(survey)
        return answering.answer_prompt(self.question.text, self._notes, reflecting)

    def read(self, reply: str) -> Answer:
        if self.is_check:
            return self._verdict(reply)
        draft, question = drafts.tidied(reply), self.question.text
        dropped = [
            note
            for n, (step, note) in enumerate(zip(self._found, self._notes, strict=True))
            if step not in self.findings.feeding
            and (drafts.leaves_out(draft, note, question, self._notes[:n]) or drafts.lacks_value(draft, step))
        ]
        # The tools' own sentences are better than a draft that bends them, unless they are in another language.
        is_partial = bool(dropped) and not answering.is_chinese(question)
        if not draft or is_partial or not drafts.is_faithful(draft, self._notes, self.hosts):
            return self._quoted()
        return Answer("\n".join([draft, *(self._say("quoted", note) for note in dropped), *self._gaps()]))

    def warnings(self) -> list[str]:
        found = self.findings
        if not found.steps:
            return []
        warnings = [f"No tool could answer this part: {text}" for text in found.unanswered]
        warnings += [f"No tool fits the question well; {name} came closest." for name in found.doubtful]
        looked_at = " ".join(
            f"{step.label} {step.subject} {step.observation}" for step in found.steps
        ).lower()
        missed = [host for host in self.question.named("host") if host.lower() not in looked_at]
        values = " ; ".join(as_text(value) for step in found.steps for value in step.params.values())
        if not Phrase.of(values).named("date", "duration", "clock") and any(
            step.turn for step in found.steps
        ):
            missed += [
                day for day in self.question.named("date") if day.lower() not in ("today", "今天", "今日")
            ]
        return warnings + [f"The question names {text}, but no call was about it." for text in missed]

    @cached_property
    def _judge(self) -> verdict.Judge:
        return verdict.Judge(self.question, self.findings, self.tools)

    def _verdict(self, reply: str) -> Answer:
        found, grounds = self._judge.verdict(reply)
        if answering.is_chinese(self.question.text):
            grounds = f"检查结论是{_CHINESE_VERDICTS.get(found, '无法判断')}，依据：“{grounds}”"
        return Answer(grounds, found)

    def _quoted(self, opening: Sequence[str] = ()) -> Answer:
        texts = [
            step.observation.strip()
            if _is_wanted_whole(step)
            else quote(step, self.tools.get(step.tool), self.question)
            for step in self._found
            if step.lead not in "".join(opening)
        ]
        return Answer(
            "\n".join([*opening, *[self._say("quoted", "\n".join(texts))] * bool(texts), *self._gaps()])
        )

    def _survey(self) -> list[str]:
        """For "why is it slow?": which of several readings are past their limits. A small model cannot tell."""
        levels = [(step, verdict.by_health(step, self.tools.get(step.tool))) for step in self._found]
        judged = [(step, level) for step, level in levels if level]
        if len(judged) < 2 or not self.question.terms & {"<why>", "<well>", "<host_well>"}:
            return []
        if past := [step.lead for step, level in judged if level != "ok"]:
            return [self._say("past", " ".join(past))]
        return [self._say("within", "")]

    def _gaps(self) -> list[str]:
        """What gave no data, what failed and what was not tried, in the program's own words."""
        gaps = []
        for step in self.findings.steps:
            if step.status == "empty":
                is_plain = speaks_for_itself(step, self.tools.get(step.tool))
                gaps.append(self._say("empty", step.lead if is_plain else f"{step.label}: {step.lead}"))
            elif not step.succeeded:
                gaps.append(self._say("failed", f"{step.tool}: {one_line(step.observation, 300)}"))
        return gaps + [self._say("beyond", text) for text in self.findings.unanswered]

    def _say(self, what: str, text: str) -> str:
        return _SAYS[what][answering.is_chinese(self.question.text)].format(text)


def _is_wanted_whole(step: Step) -> bool:
    """A small model would reword a command, and cannot finish a list that the lead only starts."""
    is_list = step.tool == "alerts" and bool(re.search(r"and \d+ more", step.lead))
    return step.tool == "runbook" or is_list or (step.turn > 0 and "```" in step.observation)
