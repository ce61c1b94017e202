name: systemd_journal
description: journalctl for one systemd unit; counts its errors and groups its messages.
params:
  unit: {pattern: '\w[\w@.:\\-]*', entity: "unit, service"}
  since: {type: time, description: Such as 1h, default: now-1d}
examples:
  - {ask: "journalctl -u nginx", params: {unit: nginx}}
  - {ask: "journal of the cron unit in the last 2 hours", params: {unit: cron, since: 2h}}
  - {ask: "why did backup.service fail?", params: {unit: backup.service}}
  - {ask: "看一下 nginx.service 的 journal", params: {unit: nginx.service}}
python: journal:of_unit
health:
  errors: {warning: {above: 0}}
  fatal: {critical: {above: 0}}
