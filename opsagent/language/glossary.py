"""The words of people on call, in all languages. A line holds the ways to say one thing."""

from opsagent.language.vocabulary import table

SUBJECTS, STATES, TOPICS = (
    "".join(f"{', '.join(line)}\n" for line in table(f"glossary.{part}").values())
    for part in ("subjects", "states", "topics")
)
