"""A problem, and the list of causes in the order in which they rank."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum

from opsagent.clients.kubernetes.resources import Resource
from opsagent.core.readings import Entity, Finding

_MAX_AFFECTED = 200


class Rank(IntEnum):
    CLUSTER = 0
    """A shared part is down, and takes workloads with it."""
    WORKLOAD = 1
    """Pods can't be made, placed or kept running, and the reason is known."""
    ROUTING = 2
    """Pods may be well, but requests don't reach them."""
    SYMPTOM = 3
    """Something fails, and the reason may lie elsewhere."""
    SUSPECT = 4
    """It stops requests or work, but may be meant."""
    RISK = 5
    """Nothing is down because of it now."""


CAUSES = {
    cause: rank
    for rank, causes in {
        Rank.CLUSTER: "scheduler_down controller_manager_down kubelet_down container_runtime_down node_not_ready "
        "node_pressure webhook_unavailable connections_exhausted",
        Rank.WORKLOAD: "quota_exceeded quota_needs_resources limit_range missing_service_account pod_security "
        "admission_denied create_refused unknown_scheduler node_selector_mismatch node_affinity_mismatch "
        "untolerated_taint node_cordoned insufficient_cpu insufficient_memory insufficient_resources "
        "pod_anti_affinity pod_affinity topology_spread host_port_conflict volume_node_conflict "
        "missing_claim missing_storage_class claim_class_mismatch claim_selector_mismatch claim_too_large "
        "claim_access_mode claim_volume_taken claim_unbound volume_mount_failed pod_network_failed "
        "missing_secret missing_config_map container_config image_not_found image_pull_denied "
        "registry_unreachable image_pull_failed bad_command oom_killed evicted probe_wrong_port "
        "probe_wrong_protocol probe_wrong_path probe_too_early port_conflict permission_denied "
        "credentials_rejected pod_dns missing_resource_claim resource_claim_unallocated",
        Rank.ROUTING: "selector_mismatch service_port_mismatch service_protocol_mismatch missing_service "
        "wrong_address scaled_to_zero ingress_backend_missing ingress_class_missing load_balancer_failed",
        Rank.SYMPTOM: "crash_loop init_failed dependency_unreachable name_not_resolved liveness_probe_failing "
        "readiness_probe_failing pod_not_ready unschedulable stuck_starting job_failed rollout_stuck "
        "replicas_unavailable failing_condition",
        Rank.SUSPECT: "network_policy_blocks no_endpoints stuck_terminating cron_job_missed",
        Rank.RISK: "restarting cron_job_suspended autoscaler_target_missing autoscaler_no_metrics "
        "autoscaler_at_maximum budget_blocks_eviction budget_selects_nothing volume_failed",
    }.items()
    for cause in causes.split()
}


@dataclass(eq=False)
class Problem:
    subject: Resource
    """What to fix. A pod gives way to its workload when problems are merged."""
    cause: str
    why: str
    """The clause that follows the subject's name."""
    evidence: list[str] = field(default_factory=list)
    confirm: str = ""
    affected: list[Resource] = field(default_factory=list)
    since: datetime | None = None
    demoted: Rank | None = None
    """Where this case of the cause matters less than is usual."""
    has_victims: bool = False
    """Something fails because of it, so it is no longer a mere suspect."""
    crashed: str = ""
    """The container whose last run's log tells more."""

    @property
    def rank(self) -> Rank:
        rank = max(CAUSES[self.cause], self.demoted or Rank.CLUSTER)
        return Rank.ROUTING if self.has_victims and rank == Rank.SUSPECT else rank

    @property
    def pods(self) -> list[Resource]:
        return [one for one in self.affected if one.kind == "Pod"]

    def finding(self, summary: str) -> Finding:
        subject = self.subject
        return Finding(
            Entity(subject.kind, subject.name, subject.entity.within),
            self.cause,
            summary,
            "cause" if self.rank < Rank.SYMPTOM else "symptom",
            self.since,
            tuple(self.evidence),
            tuple(one.ref for one in self.affected[:_MAX_AFFECTED]),
            self.confirm or subject.describe_command,
        )


def first_match(table: dict[str, str], text: str) -> str | None:
    """The first cause whose pattern is in a message that Kubernetes or a program wrote."""
    return next((cause for cause, pattern in table.items() if re.search(pattern, text, re.IGNORECASE)), None)
