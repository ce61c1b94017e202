# A log fills with one error, while an unrelated process sets off a CPU alert. Model-written.
alerts: [HighErrorRate, HighCPUUsage]
processes:
  - {name: reindexer, cpu: 1}
logs:
  - {file: shop.log, line: "ERROR ledger-db refused request #: too many connections", per_second: 10}
culprit: ledger.db|too many connections
decoy: reindexer
