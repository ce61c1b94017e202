# INFO replication: a line for the link to the primary, and one for each replica.
BEGIN { FS = ":" }
{ info[$1] = substr($0, length($1) + 2) }
END {
  if (info["role"] == "") { print "The reply is not that of INFO." > "/dev/stderr"; exit 1 }
  if (info["role"] == "slave")
    printf "{\"name\": \"redis replica of %s:%s\", \"state\": \"%s\"}\n",
      info["master_host"], info["master_port"], info["master_link_status"]
  else if (info["connected_slaves"] == 0)
    print "{\"note\": \"This server is a primary, and no replica is connected.\"}"
  for (n = 0; ("slave" n) in info; n++) {
    for (i = split(info["slave" n], pairs, "[,=]"); i > 0; i -= 2) one[pairs[i - 1]] = pairs[i]
    printf "{\"name\": \"redis replica %s:%s\", \"state\": \"%s\", \"lag_seconds\": %d, \"backlog_bytes\": %.0f}\n",
      one["ip"], one["port"], one["state"], one["lag"], info["master_repl_offset"] - one["offset"]
  }
}
