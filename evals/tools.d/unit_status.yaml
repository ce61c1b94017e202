name: unit_status
description: Whether a system service is running, and how often it restarted today.
params:
  unit: {type: string, description: Service name, pattern: '[\w-]+'}
examples:
  - {ask: "Is the cron service running?", params: {unit: cron}}
  - {ask: "Show the state of sshd", params: {unit: sshd}}
  - {ask: "Has haproxy been restarting?", params: {unit: haproxy}}
command: [grep, -i, "^{{ unit }} ", ../data/units.txt]
