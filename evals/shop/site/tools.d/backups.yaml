name: backups
description: The state, age and size of each database's last backup.
command: [cat, "${SHOP}/backups.json"]
