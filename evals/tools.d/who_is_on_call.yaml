name: who_is_on_call
description: The handle and phone extension of a team's on-call engineer.
params:
  team: {type: string, enum: [payments, database, platform]}
examples:
  - {ask: "Who is on call for the platform team?", params: {team: platform}}
  - {ask: "Whom do I page about payments?", params: {team: payments}}
http: {url: "${EVAL_SITE}/oncall/{{ team }}"}
