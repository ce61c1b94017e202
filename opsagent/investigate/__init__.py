"""From a firing alert to a report: `plan` gathers the evidence, the usual loop runs, and `report` writes it up."""

from opsagent.investigate.planning import NothingFiringError, outline, plan
from opsagent.investigate.reporting import report

__all__ = ["NothingFiringError", "outline", "plan", "report"]
