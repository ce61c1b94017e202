# One process spins, while another logs harmless errors. Model-written.
alerts: [HighCPUUsage]
processes:
  - {name: transcoder, cpu: 1}
logs:
  - {file: web.log, line: "ERROR avatar not found for user #", per_second: 2}
culprit: transcoder
decoy: avatar
