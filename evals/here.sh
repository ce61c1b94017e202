#!/bin/sh
# Prints one figure about this machine, from /proc and df, for questions to be graded by.
set -eu

memory() { awk "/^MemTotal/ {total = \$2 * 1024} /^MemAvailable/ {free = \$2 * 1024} END {printf \"%.2f\", $1}" /proc/meminfo; }
root() { df "$1" / | awk "NR == 2 {used = \$3; free = \$4; printf \"%.2f\", $2}"; }

case $1 in
cpu-percent)
    { head -1 /proc/stat; sleep 0.5; head -1 /proc/stat; } | awk '
        {busy = $2 + $3 + $4 + $7 + $8 + $9 - busy; idle = $5 + $6 - idle}
        END {print 100 * busy / (busy + idle)}' ;;
memory-percent) memory "100 - 100 * free / total" ;;
memory-free) memory free ;;
memory-used) memory "total - free" ;;
memory-total) memory total ;;
disk-percent) root -Pk "100 * used / (used + free)" ;;
disk-free) root -Pk "free * 1024" ;;
inodes-percent) root -Pi "100 * used / (used + free)" ;;
uptime) cut -d ' ' -f 1 /proc/uptime ;;
load) cut -d ' ' -f 1 /proc/loadavg ;;
cores) nproc ;;
*) echo "no such figure: $1" >&2; exit 2 ;;
esac
