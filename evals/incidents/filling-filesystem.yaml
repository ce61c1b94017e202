# A job fills a filesystem, and logs its progress. Model-written.
alerts: [DiskAlmostFull]
filesystem_mib: 32
processes:
  - {name: sqldump, file_mib: 30, over_seconds: 10}
logs:
  - {file: sqldump.log, line: "INFO sqldump wrote # rows to its output file", per_second: 1}
culprit: sqldump
