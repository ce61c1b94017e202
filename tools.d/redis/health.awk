# INFO, with the shares that it leaves to the reader.
function show(name, value) { if (value != "") print name ": " value }
function share(part, whole) { return whole > 0 ? sprintf("%.1f%%", 100 * part / whole) : "" }
BEGIN { FS = ":" }
{ info[$1] = $2 }
END {
  if (info["used_memory"] == "") { print "The reply is not that of INFO." > "/dev/stderr"; exit 1 }
  state = "up"
  if (info["loading"] == 1) state = "down (loading its data)"
  else if (info["rdb_last_bgsave_status"] == "err") state = "degraded (the last snapshot failed)"
  else if (info["aof_last_write_status"] == "err") state = "degraded (cannot write the append-only file)"
  show("state", state)
  show("memory", info["used_memory"] " B")
  # A cache that may evict any key is meant to be full.
  full = info["maxmemory_policy"] ~ /^allkeys/ ? "cache_filled" : "memory_used"
  show(full, share(info["used_memory"], info["maxmemory"]))
  show("clients", info["connected_clients"])
  show("clients_used", share(info["connected_clients"], info["maxclients"]))
  show("command_rate", info["instantaneous_ops_per_sec"] "/s")
  show("hit_ratio", share(info["keyspace_hits"], info["keyspace_hits"] + info["keyspace_misses"]))
  show("evicted_keys", info["evicted_keys"])
  show("rejected_connections", info["rejected_connections"])
  show("eviction_policy", info["maxmemory_policy"])
  show("uptime", info["uptime_in_seconds"] " s")
}
