FROM python:3.12-slim AS installed
# `server` alone makes a much smaller image, for use with a model server.
ARG EXTRAS=server,local
ENV PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1 XDG_STATE_HOME=/data/state XDG_CACHE_HOME=/data/cache
RUN useradd --create-home --uid 1000 opsagent && install -d -o opsagent /data
RUN --mount=target=/src pip install "/src[${EXTRAS}]"
COPY deploy/config.yaml /etc/opsagent/config.yaml
VOLUME /data
EXPOSE 8080
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8080/healthz')"]

# For compose.yaml: runs the working tree that is mounted at /app, and starts again when it changes.
FROM installed AS reloading
RUN pip install watchfiles
ENV PYTHONPATH=/app PYTHONDONTWRITEBYTECODE=1
WORKDIR /app
USER opsagent
CMD ["watchfiles", "opsagent serve --host 0.0.0.0", "opsagent", "tools.d", "config.yaml", "deploy"]

FROM installed
USER opsagent
ENTRYPOINT ["opsagent"]
CMD ["serve", "--host", "0.0.0.0"]
