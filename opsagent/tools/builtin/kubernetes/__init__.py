"""The Kubernetes tools."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from opsagent.clients.kubernetes.kubectl import Kubectl, KubectlError
from opsagent.clients.kubernetes.resources import Resource
from opsagent.core.errors import DeadlineError, DeniedError, ToolError
from opsagent.core.records import Call
from opsagent.tools.context import Context


@contextmanager
def cluster(context: Context, failure: str = "Could not check the cluster") -> Iterator[Kubectl]:
    """kubectl's failures come out under `failure`. It stops a little early, to leave time for saying so."""
    deadline = context.deadline
    try:
        yield Kubectl(context.config, replace(deadline, at=deadline.at - min(1, deadline.remaining / 5)))
    except KubectlError as error:
        raise (DeniedError if error.reason == "Forbidden" else ToolError)(f"{failure}: {error}") from None
    except ToolError as error:
        if type(error) is not ToolError:
            raise  # a bad or forbidden call, which says so itself
        raise ToolError(f"{failure}: {error}") from None
    except DeadlineError as error:
        raise DeadlineError(f"{failure}: {error}.") from None


def call_on(tool: str, about: Resource, reason: str, **params: str | bool) -> Call:
    where = {"namespace": about.namespace} if about.namespace else {}
    return Call(tool, {"name": about.name, **where, **params}, reason)
