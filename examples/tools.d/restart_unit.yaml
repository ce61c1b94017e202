# A tool that changes things runs only after a yes at the terminal, or with --allow restart_unit.
name: restart_unit
description: Restart a systemd unit on this machine.
params:
  unit: {type: string, enum: [nginx, postgresql, redis]}
examples:
  - {ask: "Restart nginx", params: {unit: nginx}}
  - {ask: "bounce redis please", params: {unit: redis}}
  - {ask: "重启 postgresql", params: {unit: postgresql}}
command: [systemctl, restart, "{{ unit }}"]
timeout: 60
mutates: true
