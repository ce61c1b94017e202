# For the container, which listens beyond its own loopback, and so does not start without a token.
# The model and Prometheus come from OPENAI_BASE_URL, OPENAI_API_KEY, OPENAI_MODEL and PROMETHEUS_URL.
server:
  token: ${OPSAGENT_TOKEN}
  hosts: [opsagent]     # its name among the other containers
