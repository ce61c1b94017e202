# One process keeps growing. Model-written.
alerts: [MemoryPressure]
processes:
  - {name: renderd, memory_mib: 1200, over_seconds: 12}
culprit: renderd
