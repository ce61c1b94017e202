name: systemd_failed
description: The systemd units on this machine that have failed or keep restarting.
examples:
  - {ask: "any failed systemd units?"}
  - {ask: "systemctl --failed"}
  - {ask: "is a systemd unit in a restart loop?"}
  - {ask: "有没有失败的 systemd 单元"}
command:
  - sh
  - -c
  - |
    units=$(systemctl list-units --all --plain --full --no-legend --no-pager) || exit
    # In a chroot, systemctl lists nothing and exits with 0.
    [ -n "$units" ] || { echo "systemctl listed no unit at all." >&2; exit 1; }
    printf '%s\n' "$units" | awk '
      $3 == "failed" { bad++; print $1 " is failed" }
      $4 == "auto-restart" { bad++; print $1 " is failing (waits to be restarted)" }
      END { print bad + 0 " of " NR " units are in trouble" }'
env: {SYSTEMD_COLORS: "0"}
readings:
  - {pattern: '^(?P<value>\d+) of \d+ units', subject: systemd, kind: service, quantity: failed_units}
  - {pattern: '^(?P<subject>\S+) is (?P<value>.+)$', kind: unit, quantity: state, optional: true}
next:
  - {tool: systemd_journal, params: {unit: "{unit}"}, reason: what it logged before it failed, when: trouble}
  - {tool: systemd_unit, params: {unit: "{unit}"}, reason: how it ended, when: trouble}
