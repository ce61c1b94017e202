name: backup_status
description: The result, age and size of a database's last backup.
params:
  database: {type: string, description: Database name, pattern: '\w+'}
command: [grep, -i, "^{{ database }}:", ../data/backups.txt]
