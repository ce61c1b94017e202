# Copied beside the logs when the shop starts. What the catalogue can learn by itself is left to it.
model:
  name: ${EVAL_MODEL}
  harness: ${EVAL_HARNESS}
timezone: UTC
prometheus:
  url: ${EVAL_PROMETHEUS}
  catalog:
    services:
      gateway: {depends_on: [checkout, search, cart]}
      checkout: {depends_on: [payments, cart, postgres]}
      cart: {depends_on: [redis]}
      payments: {depends_on: [postgres]}
alertmanager:
  url: ${EVAL_ALERTMANAGER}
logs:
  allow: [logs]
tools:
  disabled: [wikipedia]
wikipedia:
  url: ${EVAL_PROMETHEUS}/no-wikipedia
