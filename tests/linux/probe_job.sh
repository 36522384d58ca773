# shellcheck shell=dash
# Runs the probe under Debian's kernel, for scripts/check-probe, and prints its archive in base64. It fails if the
# probe breaks a promise: to take under a minute, to change nothing, and to collect nothing private.
set -e
dmesg -n 1
hostname private-name
echo "iperf: a private line about the pmu" >/dev/kmsg
# Most of perf's own time goes to the kernel's symbols, which the probe does not need.
echo 2 >/proc/sys/kernel/kptr_restrict
sh prepare.sh

state() { find / -xdev | sort && grep . /proc/sys/kernel/perf_*; }
before=$(state)
started=$(date +%s)
archive=$(sh probe.sh -t 0.25 -o - | gzip | base64)
took=$(($(date +%s) - started))
echo "$archive" | sed 's/^/archive: /'
echo "The probe took $took s."

[ $took -lt 60 ]
[ "$(state)" = "$before" ]
[ "$(echo "$archive" | base64 -d | gunzip | grep -c private)" = 0 ]
