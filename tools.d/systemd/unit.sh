# The state of the unit in $1, as lines of `quantity: value`.
set -eu
shown=$(systemctl show --no-pager \
  --property=LoadState,ActiveState,SubState,Type,TriggeredBy,Result,ExecMainStatus,NRestarts,MemoryCurrent,StateChangeTimestamp \
  -- "$1")
printf '%s\n' "$shown" | UNIT=$1 awk -F= '
  { unit[$1] = substr($0, length($1) + 2) }
  END {
    # systemctl shows a unit that does not exist as inactive, and exits with 0.
    if (unit["ActiveState"] == "" || (unit["LoadState"] == "not-found" && unit["ActiveState"] == "inactive")) {
      print "systemd knows no unit " ENVIRON["UNIT"] "." > "/dev/stderr"
      exit 1
    }
    ending = unit["Result"] (unit["ExecMainStatus"] > 0 ? ", status " unit["ExecMainStatus"] : "")
    # A job, or a unit that a timer or a socket starts, is meant to be inactive in between.
    rests = unit["Type"] == "oneshot" || unit["TriggeredBy"] != ""
    if (unit["ActiveState"] == "failed") print "state: failed (" ending ")"
    else if (unit["SubState"] == "auto-restart") print "state: failing (waits to be restarted after " ending ")"
    else if (unit["ActiveState"] == "inactive" && !rests) print "state: not running (inactive, " unit["LoadState"] ")"
    else print "state: " unit["ActiveState"] " (" unit["SubState"] ")"
    if (unit["StateChangeTimestamp"] != "") print "last_change: " unit["StateChangeTimestamp"]
    if (unit["NRestarts"] != "") print "restarts: " unit["NRestarts"]
    # Unknown is [not set], or on older versions the largest 64-bit number.
    if (unit["MemoryCurrent"] ~ /^[0-9]+$/ && length(unit["MemoryCurrent"]) < 20) print "memory: " unit["MemoryCurrent"] " B"
  }'
