# A command. Each value becomes part of one argument, and no shell is involved.
name: unit_logs
description: Recent journal lines of a systemd unit.
params:
  unit: {type: string, description: Unit name, pattern: '[\w@.-]+'}
  lines: {type: integer, minimum: 1, maximum: 500, default: 50}
examples:
  - {ask: "What did nginx log lately?", params: {unit: nginx}}
  - {ask: "last 20 journal lines of sshd", params: {unit: sshd, lines: 20}}
  - {ask: "看一下 postgresql 服务的日志", params: {unit: postgresql}}
command: [journalctl, --no-pager, -u, "{{ unit }}", -n, "{{ lines }}"]
timeout: 10
