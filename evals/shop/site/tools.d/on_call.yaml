name: on_call
description: Who is on call for a team, and their phone extension.
params:
  team: {type: string}
command: [awk, -v, "name={{ team }}", "$1 == name", "${SHOP}/rota.txt"]
