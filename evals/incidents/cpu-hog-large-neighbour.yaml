# One process spins, beside an idle one that holds the most memory. Model-written.
alerts: [HighCPUUsage]
processes:
  - {name: compactor, cpu: 1}
  - {name: blobcache, memory_mib: 900}
culprit: compactor
decoy: blobcache
