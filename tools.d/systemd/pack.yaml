description: Failed systemd units, one unit's state, and its journal.
programs: [systemctl, journalctl]
signs: [/run/systemd/system]
probe: {tool: systemd_failed}
