# One process spins. Model-written.
alerts: [HighCPUUsage]
processes:
  - {name: thumbnailer, cpu: 1}
culprit: thumbnailer
