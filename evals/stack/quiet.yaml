# Periods in which nothing is wrong, so that any cause is a false one.
quiet:
  - id: quiet
    break: []
    mend: []
  - id: quiet-after-deploy
    what: A harmless release of the worker, and a reload of nginx.
    break:
      - deploy: {fulfilment: {VERSION: 0.9.5}}
      - signal: {nginx: HUP}
    mend:
      - deploy: {fulfilment: {VERSION: 0.9.4}}
