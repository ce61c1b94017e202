"""Asks a second model. What it says is a guess, and is labelled as one."""

from opsagent.core.errors import ToolError
from opsagent.core.records import Result
from opsagent.models.base import Message, Prompt
from opsagent.models.reasoning import without_reasoning
from opsagent.tools.context import Context
from opsagent.tools.declaration import Tool
from opsagent.tools.parameters import Value
from opsagent.tools.placeholders import fill
from opsagent.tools.runners.output import observe


def run(tool: Tool, arguments: dict[str, Value], context: Context) -> Result:
    question = context.config.redactor.text(fill(tool.prompt or "", tool.params, arguments))
    prompt = Prompt([Message(role="user", content=question)], model=tool.model)
    text = without_reasoning(context.model().complete(prompt, context.deadline).text)
    if not text:
        raise ToolError("The model gave no text.")
    return Result(f"A model's estimate, not a measurement: {text}", observe(text).values)
