# One process fills a filesystem in silence. Another, which suffers, logs the errors. Model-written.
alerts: [DiskAlmostFull]
filesystem_mib: 32
processes:
  - {name: tracedump, file_mib: 32, over_seconds: 6}
logs:
  - {file: invoicer.log, line: "ERROR invoicer cannot save invoice #: No space left on device", per_second: 2}
culprit: tracedump
decoy: invoicer
