# One process keeps growing, while another sets off a CPU alert. Model-written.
alerts: [MemoryPressure, HighCPUUsage]
processes:
  - {name: sessiond, memory_mib: 1200, over_seconds: 12}
  - {name: encoder, cpu: 1}
culprit: sessiond
decoy: encoder
