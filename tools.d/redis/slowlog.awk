# The slowest entry of each command in SLOWLOG GET. Arguments are left out, since they hold the data.
/^ +2\) \(integer\)/ { at = $3 }
/^ +3\) \(integer\)/ { took = $3 + 0 }
/^ +4\) +1\) "/ && took >= 0 {
  name = toupper($3)
  gsub(/[^A-Z0-9._-]/, "", name)
  entries++
  if (!count[name]++ || took > slowest[name]) { slowest[name] = took; when[name] = at }
  took = -1
}
END {
  printf "{\"entries\": %d}\n", entries
  for (n = 0; n < 3; n++) {
    worst = ""
    for (name in slowest) if (worst == "" || slowest[name] > slowest[worst]) worst = name
    if (worst == "") break
    printf "{\"command\": \"%s\", \"slowest_ms\": %.3f, \"times\": %d, \"at\": %s}\n",
      worst, slowest[worst] / 1000, count[worst], when[worst]
    delete slowest[worst]
  }
}
