name: unit_status
description: State of a systemd unit.
params:
  unit: {type: string}
examples:
  - {ask: "Is cron running?", params: {unit: cron}}
  - {ask: "status of chronyd", params: {unit: chronyd}}
  - {ask: "Did rsyslog fail?", params: {unit: rsyslog}}
command: [echo, "{{ unit }}.service: active (running) for 3 days"]
---
name: restart_unit
description: Restart a systemd service.
params:
  unit: {type: string}
command: [echo, "restarted {{ unit }}"]
mutates: true
---
name: ups
description: UPS battery charge, load, runtime left and mains status from NUT.
command: [echo, "on line power, battery 100%, load 46%, runtime 38 min"]
---
name: printer_status
description: Toner, paper and stuck jobs for an office printer.
params:
  printer: {type: string}
examples:
  - {ask: "Is the lobby printer working?", params: {printer: lobby}}
command: [echo, "{{ printer }}: toner 12%, tray 2 empty, 3 jobs waiting"]
---
name: zpool_health
description: Health of the ZFS pools on the NAS, including degraded vdevs, failed drives, resilver progress and the last scrub.
params:
  pool: {type: string, required: false}
command: [echo, "pool {{ pool }}: DEGRADED, sdf FAULTED, resilver 61% done"]
