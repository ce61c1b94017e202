# An exporter is killed, while an unrelated process sets off a CPU alert. Model-written.
alerts: [TargetDown, HighCPUUsage]
exporters: [warehouse]
killed: [warehouse]
processes:
  - {name: minifier, cpu: 1}
culprit: warehouse
decoy: minifier|high ?cpu
