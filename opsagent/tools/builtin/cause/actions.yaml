# What to do next: by a cause's own word where it has an entry, and otherwise by its kind of clue.
remedy: If that is safe, this would put it right. It has not been run.
version_changed: Roll {name} back to {before}, or find what the new version changed.
unreachable: See whether {name} is running and can be reached.
certificate_expiring: Renew the certificate of {name}, and reload what serves it.
outage: Find in its last log lines why {name} stopped answering. It may have ended, or be turning clients away.
tool: Confirm the finding, and put right what it names.
consumer: Find why {name} takes so much, and limit or restart it.
limit: Find what drives the {quantity} of {name}, and stop it or make room for it.
standing: Find what drives the {quantity} of {name}, and stop it or make room for it.
deploy: Undo that change, or find what it altered.
restart: Find why {name} restarted, and what it lost or loaded anew.
log: Read the whole error in the log of {name}.
network: Look at the network and the proxies in front of {name}, since it is slow only as its callers see it.
errors: Read the logs of {name} for what fails there.
latency: Read the logs of {name} for what it waits on.
part: Read the logs for what is different about {name}.
halt: Read the logs of {name} for why it stops before that call.
lull: Find why fewer requests reach {name}.
outbound: Look at what {name} calls.
traffic: Find who changed their calls to {name}.
resource: Find what moved the {quantity} of {name}.
notice: Confirm the finding, and put right what it names.
