"""Tests the way to the cluster, and the account's rights in it."""

import os
from typing import Literal

from opsagent.core.deadline import Deadline
from opsagent.core.records import Call
from opsagent.core.text import one_line
from opsagent.service import Service


def probe(service: Service, deadline: Deadline) -> tuple[Literal["ok", "warning", "failed", "skipped"], str]:
    """Problems in the cluster are no fault of the set-up, so they leave it ok."""
    settings = service.config.settings.kubernetes
    if not settings.is_configured(service.config.env):
        if str(settings.kubeconfig) == os.devnull:
            return "skipped", "it names no cluster, so its tools are off"
        if settings.kubeconfig:
            return (
                "failed",
                f"kubernetes.kubeconfig: {settings.kubeconfig} is not a file, so its tools are off",
            )
        return "skipped", "there is no kubeconfig or service account, so its tools are off"
    if "k8s_problems" not in service.catalogue.tools:
        return "skipped", "the k8s_problems tool is switched off"
    step = service.toolbox.run(Call("k8s_problems"), deadline)
    if not step.succeeded:
        return "failed", one_line(step.observation, 400)
    if step.warnings:
        return "warning", " ".join(step.warnings)
    return "ok", f"the API answers; pods: {step.values['pods']:.0f}; problems: {step.values['problems']:.0f}"
