# One line for each source that this server replicates from.
set -eu
status=$(sh "$(dirname "$0")/query.sh" '/*M! SHOW ALL SLAVES STATUS */ /*!80022 SHOW REPLICA STATUS */' --vertical)
printf '%s\n' "$status" | awk '
  function report(  state) {
    state = "replicating"
    if (row["Replica_IO_Running"] != "Yes")
      state = "down (not receiving, error number " row["Last_IO_Errno"] ")"
    else if (row["Replica_SQL_Running"] != "Yes")
      state = "down (not applying, error number " row["Last_SQL_Errno"] ")"
    lag = row["Seconds_Behind_Source"]
    printf "{\"source\": \"%s:%s\", \"state\": \"%s\", \"lag_seconds\": %s}\n",
      row["Source_Host"], row["Source_Port"], state, lag ~ /^[0-9]+$/ ? lag : "null"
  }
  /^\*+ [0-9]+\. row/ { if (rows++) report() }
  $1 ~ /:$/ { sub(/:$/, "", $1); sub(/Master/, "Source", $1); sub(/Slave/, "Replica", $1); row[$1] = $2 }
  END { if (rows) report(); else print "{\"note\": \"This server is no replica. Lag is measured on the replica.\"}" }'
