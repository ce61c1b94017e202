# The config of the evaluation. `python -m evals.world` sets these variables, and points OPSAGENT_CONFIG here.
# With OPENAI_BASE_URL or OPENAI_API_KEY set, a server answers in place of the embedded model.
model:
  name: ${EVAL_MODEL}        # empty for the default
  harness: ${EVAL_HARNESS}   # auto, guided or free
timezone: UTC
prometheus:
  url: ${EVAL_PROMETHEUS}
alertmanager:
  url: ${EVAL_ALERTMANAGER}
wikipedia:
  url: ${EVAL_SITE}/w/api.php
logs:
  allow: ["${EVAL_LOGS}"]
