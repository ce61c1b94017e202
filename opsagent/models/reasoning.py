"""Drops the thinking that some models write into their reply."""

import re

# Quoted text is matched too, so that a tag inside it is passed over.
_TAG_OR_QUOTED = re.compile(
    r"""
      [{\[,:] \s*+ (?: "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' ) (?=\s*+[,:\]}])
    | (?:[{\[,]|(?<="):) \s*+ "(?:[^"\\\n]|\\.)*+ ["\\]? \s*+ \Z  # in a call that was cut off
    | `</?think>`
    | (?P<open>  <think(?:ing)?>  | \[THINK\] )
    | (?P<close> </think(?:ing)?> | \[/THINK\] )
    """,
    re.VERBOSE | re.IGNORECASE,
)


def without_reasoning(text: str) -> str:
    kept: list[str] = []
    start, thinking = 0, False
    for match in _TAG_OR_QUOTED.finditer(text):
        if match["open"] and not thinking:
            kept.append(text[start : match.start()])
            thinking = True
        elif match["close"]:
            if not thinking:
                kept.clear()  # the chat template opened the block, before the reply began
            start, thinking = match.end(), False
    if not thinking:
        kept.append(text[start:])
    return "".join(kept).strip()
