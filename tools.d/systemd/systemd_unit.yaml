name: systemd_unit
description: systemctl status of one systemd unit; whether it runs, how it ended, its restarts.
params:
  unit: {pattern: '\w[\w@.:\\-]*', entity: "unit, service"}
examples:
  - {ask: "systemctl status nginx", params: {unit: nginx}}
  - {ask: "is the cron unit running?", params: {unit: cron}}
  - {ask: "why did backup.service fail?", params: {unit: backup.service}}
  - {ask: "nginx.service 在运行吗", params: {unit: nginx.service}}
command: [sh, ./unit.sh, "{{ unit }}"]
readings:
  - {pattern: '^(?P<quantity>\w+): (?P<value>.+)$'}
health:
  restarts: {warning: {above: 5}}
next:
  - {tool: systemd_journal, params: {unit: "{unit}"}, reason: what it logged, when: trouble}
