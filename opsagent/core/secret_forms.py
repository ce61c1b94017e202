"""The names that a check's perfdata label must not end in."""

NAME = r"(?:pass(?:word|phrase|wd|code)?|pwd|secret|token|credentials?|key)"
