"""A question, or a piece of one, reduced to what it asks for."""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from opsagent.agent.guided.entities import Entity, Kind, entities_in
from opsagent.language.words import terms

HERE = re.compile(
    r"(?i)\b(?:this|my|local) (?:machine|box|host|server|system|laptop|computer|vm|node|thing|one)\b"
    r"|\b(?:here|locally|localhost)\b|本机|本地|这台|当前(?:机器|主机|服务器)|这个(?:机器|主机|服务器)"
)
_HOST_AS_SUBJECT = re.compile(
    r"(?i)(?:(?:\bis|'s|\beverything \w+ (?:on|with)) (?:this|the|my) (?:machine|box|host|server|system))\b"
    r"|(?:本机|这台(?:机器|主机|服务器))的?(?:状态|一切)?(?:是否|还)?(?:正常|健康)"
)
_LEADING_WORD = re.compile(
    r"(?i)(?:\b(?:on|for|of|at|from|in|during|over) )?(?:\bthe )?(?:(?:host|server|node) )?$"
)
NEW_QUESTION = re.compile(r"(?i)(?:what|how|which|who|when|where|why|is|are|does|do|did|any)(?:'?s)?\b")
PRONOUN = re.compile(
    r"(?i)\b(?:(?<!time is )(?<!day is )it|its|(?<!is )(?<!are )there"
    r"|that (?:one|host|server|machine|box|node|alert))\b"
    r"|它|那台|该(?:主机|机器|服务器)"
)
VAGUE = frozenset(
    terms(
        """alive bad big course device everything far fine good healthy hot last latest long name newest old oldest one
        overall real remember running status system take times true up whole work wrong 上次 正常"""
    )
)
"""Words that name nothing, though no tool uses them."""
_ANY_HOST = frozenset(terms("server"))
_ORDER = re.compile(
    r"(?i)(?:^|[,.:] |\b(?:please|pls|you|and) )(?:restart|reboot|bounce|stop|start|kill|terminate|delete|remove"
    r"|drop|purge|flush|clear|invalidate|renew|restore|refund|create|open an?|file an?|close|set|change|turn|enable"
    r"|disable|scale|drain|roll ?back|fail ?over|install|upgrade|ban|block|reset|send|post|notify|page|tell (?!me)"
    r"|order (?:an?|more|some)|book|give (?!me))\b"
    r"|^(?:请|帮我|帮忙)?(?:把|给|重启|删除|清[空理除]|关闭|停止|回滚|创建|发送|通知|扩容)"
)
_RECENT = re.compile(r"(?i)(?:the )?(?:last|past) |最近|过去|近")
_REMARK = re.compile(
    r"(?i)^(?:(?:i|we|just|got|sorry|someone|somebody)\b(?!.*\b(?:need|want|wonder|like)\b)"
    r"|(?!(?:what|how|which|who|when|where|why|is|are|was|were|does|do|did|has|have|any|can|could|check|show|tell|see)s?\b)"
    r".+ (?:(?:is|are|was|were|seems?|looks?|feels?|keeps?|went|got) \w|fired$))"
)
_CUES = {
    "<who>": r"(?i)\bwho(?:m|se)?\b|谁",
    "<when>": r"(?i)\bwhen\b|什么时候|哪一?年",
    "<why>": r"(?i)\bwhy\b|为什么|为啥",
    "<ours>": r"(?i)\b(?:our|my|we)\b|我们|我的",
    "<sum>": r"[\d)%] ?[*×x/÷+^] ?[\d(]|\d - \d|\d\*\*\d",
    "<proper>": r"(?<=[a-z,] )[A-Z][a-z]{2,}\b(?![-\d])",
    "<define>": r"(?i)^(?:(?:what|who)(?:'s| is| are| was| were)(?: an?| the)?|define|explain)(?: [\w-]+){1,2}\??$"
    r"|\btell me about\b|\blook ?up\b|^什么是|是什么[？?]?$|是谁|介绍|《",
    "<percent>": r"\d ?%",
    "<age>": r"(?i)\bhow (?:old|many years)\b|\byears (?:ago|since|old)\b|\bhow long ago\b"
    r"|(?:多少|几)年(?!级)|[多几]岁",
    "<howto>": r"(?i)\b(?:what (?:do|should|can) (?:i|we) do|what to do|how (?:do|should|can) (?:i|we)|how to)\b"
    r"|怎么办|(?:如何|怎么|怎样)(?:处理|解决|排查|做|修)",
    "<well>": r"(?i)\b(?:(?<!been )(?<!signed )(?<!fill )up|running|alive|ok|okay|fine|healthy|down|work(?:ing)?)"
    r"(?: now)?[?.]?$|\bhow(?:'?s| is) .*\bdoing\b|\bhealth\b|\beverything (?:ok|okay|fine|alright)\b"
    r"|正常|健康|挂了|在运行",
    "<culprit>": r"(?i)\b(?:what|who)(?:'?s| is)? (?:using|eating|hogging|taking|consuming|burning|chewing|holding)\b"
    r"|(?:什么|谁).{0,4}[占吃]",
    "<derive>": r"(?i)\bin (?:(?:milli)?seconds|minutes|hours|weeks|[kmgt]i?b|(?:kilo|mega|giga|tera)?bytes|feet"
    r"|km|miles)\b|\bhow long (?:will|would) (?:it|that) take|\bwork out\b|\bhow many (?:\w+ )?is that\b|换算",
    "<long>": r"(?i)\bhow long\b|多久|多长时间",
    "<fleet>": r"(?i)\b(?:(?:which|what|any|every|each|a|\w+est|worst|most \w+|least \w+|per) (?:of (?:the|our) )?"
    r"(?:host|server|machine|node|box|instance|vm)|(?:host|server|machine|node|boxe|instance|vm)s|fleet|cluster"
    r"|(?:any|every)where|who has|(?:host|server|machine|node|box) with the)\b"
    r"|哪几?台|(?:哪个|哪些|所有|全部|各|每台|的)(?:主机|机器|服务器|节点)|集群",
}


@dataclass(frozen=True)
class Phrase:
    text: str
    entities: tuple[Entity, ...]

    @classmethod
    def of(cls, text: str, hosts: Iterable[str] = (), metrics: Container[str] = ()) -> "Phrase":
        """The name of one of the `metrics` is a query."""
        return cls(
            text,
            tuple(
                replace(one, kind="query") if one.kind == "name" and one.text in metrics else one
                for one in entities_in(text, hosts)
            ),
        )

    def named(self, *kinds: Kind) -> list[str]:
        return list(dict.fromkeys(entity.text for entity in self.entities if entity.kind in kinds))

    @cached_property
    def is_order(self) -> bool:
        """It asks for something to be done, not found out."""
        return bool(_ORDER.search(self.text))

    @cached_property
    def is_remark(self) -> bool:
        """It tells what has happened, as in "Builds are slow"."""
        return bool(_REMARK.search(self.text)) and not re.search(
            r"(?i)\b(?:what|how|which|whether|if)\b", self.text
        )

    @cached_property
    def gist(self) -> str:
        """Without its hosts and days, which say nothing about the tool and would blur the comparison."""
        return self._replaced({"host": "", "date": "", "query": "PromQL query"}) or self.text

    @cached_property
    def prose(self) -> str:
        """The words that are no part of any entity."""
        return self._replaced(dict.fromkeys((entity.kind for entity in self.entities), ""))

    @cached_property
    def terms(self) -> frozenset[str]:
        """Its words, and marks for what else it holds, such as a query or two numbers."""
        marks = {mark for mark, pattern in _CUES.items() if re.search(pattern, HERE.sub("", self.gist))}
        numbers = [
            one for one in self.entities if one.kind in ("number", "duration") and not _RECENT.match(one.text)
        ]
        marks |= {"<numbers>"} if len(numbers) > 1 else set()
        # Whether a host is well and whether a service is are questions for different tools.
        is_of_a_host = self.named("host") or _HOST_AS_SUBJECT.search(self.text)
        marks ^= {"<well>", "<host_well>"} if "<well>" in marks and is_of_a_host else set()
        marks |= {
            _mark(entity) for entity in self.entities if entity.kind in ("query", "name", "path", "url")
        }
        return frozenset([*terms(HERE.sub(" ", self.prose)), *marks]) - _ANY_HOST

    def _replaced(self, replacements: dict[Kind, str]) -> str:
        text = self.text
        for entity in reversed(self.entities):
            if (replacement := replacements.get(entity.kind)) is not None:
                before, after = text[: entity.start], text[entity.end :].removeprefix("'s")
                if not replacement:
                    before = before[:-30] + _LEADING_WORD.sub("", before[-30:], 1)
                text = f"{before} {replacement} {after}"
        return re.sub(r" (?=[?？.,])", "", " ".join(text.split()))


def _mark(entity: Entity) -> str:
    if entity.kind == "path":
        return "<file>" if re.search(r"\.\w+$|log/.|\*", entity.text) else "<folder>"
    if entity.kind == "name":
        return "<snake_name>" if "_" in entity.text else "<CamelName>"
    return f"<{entity.kind}>"
