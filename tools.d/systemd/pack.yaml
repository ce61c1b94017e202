description: Failed systemd units, one unit's state, and its journal.
programs: [systemctl, journalctl]
probe: {tool: systemd_failed}
