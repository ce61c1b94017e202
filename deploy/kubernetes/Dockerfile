# The project's image with kubectl added. Keep kubectl within one minor version of the cluster.
ARG BASE=opsagent
ARG KUBECTL=registry.k8s.io/kubectl:v1.34.1
FROM ${KUBECTL} AS kubectl
FROM ${BASE}
COPY --from=kubectl /bin/kubectl /usr/local/bin/kubectl
