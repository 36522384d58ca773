#!/bin/sh
# shellcheck shell=sh
# Tests a board's PMU with perf, and packs the results for `pmusim diagnose`. Run it on the board, as root if
# you can, while the board is otherwise idle:
#
#     sh probe.sh [-o FILE.tar] [-t SECONDS]
#
#     -o FILE.tar   where the archive goes; pmusim-probe.tar by default, and - for standard output
#     -t SECONDS    the length of each busy loop; 1 by default
#
# It needs perf and BusyBox, and takes under a minute. It leaves the board as it was but for the archive, and sends
# nothing. The archive has no host name, and only the kernel's messages about the PMU and its clock.

export LC_ALL=C PERF_CONFIG=/dev/null DEBUGINFOD_URLS=
frequency=1000
period=1000000
most_rounds=8
most_seconds=50
sources=/sys/bus/event_source/devices
rate_limit=/proc/sys/kernel/perf_event_max_sample_rate

# The PMU's rows of /proc/interrupts, with the heading.
export pmu_rows='^ *CPU[0-9]|arm-?pmu|riscv-pmu|mips_perf_pmu|^ *PMI:'

say() { echo "probe: $*" >&2; }
fail() { say "$*" && exit 1; }
now() { read -r uptime _ </proc/uptime && echo "${uptime%.*}"; }

# Prints each number of a list such as 0-2,5.
expand() { echo "$1" | awk -F- -v RS=, '{ for (n = $1 + 0; n <= $NF + 0; n++) print n }'; }

collect_system() {
    echo "format=1"
    echo "uid=$(id -u)"
    echo "architecture=$(uname -m)"
    echo "kernel_release=$(uname -r)"
    echo "perf=$(perf --version)"
    echo "loop_seconds=$seconds"
    echo "frequency=$frequency"
    echo "period=$period"
}

collect_settings() {
    grep . /dev/null /proc/sys/kernel/perf_* /proc/sys/kernel/nmi_watchdog /proc/sys/kernel/kptr_restrict \
        $sources/*/type $sources/*/cpus $sources/*/perf_event_mux_interval_ms \
        /sys/devices/system/clocksource/*/current_clocksource /sys/devices/system/cpu/cpu*/cpufreq/cpuinfo_max_freq
    { zcat /proc/config.gz || cat "/boot/config-$(uname -r)"; } | grep '^CONFIG_HZ='
    grep -E '^(processor|model name|cpu model|CPU (implementer|part)|Hardware)[[:space:]]*:' /proc/cpuinfo
}

# A disabled interrupt is reported only if the handler that the kernel lists after it is the PMU's.
collect_log() {
    dmesg | awk '
        { text = $0; sub(/^<[0-9]+>/, "", text); sub(/^(\[[^]]*\])+ */, "", text) }
        text ~ /^irq [0-9]+: nobody cared/ { held = $0; next }
        held != "" && text ~ /^\[<.*(pmu|PMU)/ { print held; print "handlers:"; print; held = ""; ours = 1; next }
        text ~ /^Disabling IRQ #/ { if (ours) print; held = ""; ours = 0; next }
        text ~ /^([^ ]*pmu[^ ]* [^ ]+: )?hw.perfevents: |^[^ ]*arm[^ ]*[-_]pmu[^ ]*( [^ ]+)?: / ||
        text ~ /^perf:? (interrupt took|samples) too long|^Performance (Events|counters): |^sched_clock: [0-9]+ bits/'
}

# Copies the properties that describe the PMUs, the CPUs and the interrupt controllers, and no others.
collect_tree() (
    cd /proc/device-tree || exit
    pmus=$(grep -l pmu ./*/compatible ./*/*/compatible ./*/*/*/compatible)
    present=
    for file in ./compatible $pmus ./cpus/*/compatible ./*/'#interrupt-cells' ./*/*/'#interrupt-cells' \
        ./*/*/*/'#interrupt-cells' ./soc*/interrupt-parent; do
        for property in model compatible device_type status phandle '#interrupt-cells' interrupt-parent \
            interrupts interrupts-extended interrupt-affinity secure-reg-access; do
            [ -e "${file%/*}/$property" ] && present="$present ${file%/*}/$property"
        done
    done
    # shellcheck disable=SC2086 # the names have no spaces
    mkdir "$work/probe/tree" && tar cf - $present | (cd "$work/probe/tree" && tar xf -)
)

# Cuts off the sections that follow a recording's data, as they hold the host's name, and clears the header's
# list of them. The data's offset and size are bytes 40 to 55 of the header, in the byte order of the magic.
cut_sections() {
    end=$(dd if="$1" bs=56 count=1 | od -v -b | awk '
        { for (i = 2; i <= NF; i++) byte[n++] = 64 * substr($i, 1, 1) + 8 * substr($i, 2, 1) + substr($i, 3, 1) }
        END { for (i = 0; i < 16; i++) {
                  value = 256 * value * (i % 8 > 0) + byte[byte[0] == 80 ? 55 - i : 40 + i]
                  if (i % 8 == 7) end += value }
              if (n == 56) printf "%d", end }')
    [ -n "$end" ] && dd if=/dev/zero of="$1" bs=8 seek=9 count=4 conv=notrunc &&
        dd if=/dev/null of="$1" bs=1 seek="$end"
}

# With unlike cores, perf stat would count `cycles` on only one kind, so this names the CPU's own PMU.
counted_events() {
    set -- "$1" $sources/*/events/inst_retired
    events=cycles,instructions
    if [ $# -gt 2 ]; then
        for file; do
            pmu=${file%/events/*}
            if [ -r "$pmu/cpus" ] && expand "$(cat "$pmu/cpus")" | grep -q "^$1\$"; then
                events=${pmu##*/}/cpu_cycles/,${pmu##*/}/inst_retired/
            fi
        done
    fi
    echo "task-clock,$events"
}

# Runs perf and the busy loop on CPU $2, in the mode $1.
measure() {
    run=probe/$1-$2
    mask=$((1 << $2 % 4))
    while [ ${#mask} -le $(($2 / 4)) ]; do mask=${mask}0; done
    case $1 in
    count) options="stat -e $(counted_events "$2")" ;;
    frequency) options="record $record_options -e cycles -F $frequency -o $run.data" ;;
    period) options="record $record_options -e cycles -c $period -o $run.data" ;;
    esac
    # shellcheck disable=SC2086 # the options are several words
    taskset "$mask" perf $options -- sh loop "$seconds" "$run" >"$run.txt" 2>&1
    echo $? >"$run.status"
    [ ! -e "$run.data" ] || cut_sections "$run.data" 2>/dev/null || rm -f "$run.data"
}

# The CPUs take turns, so that each interrupt can be put down to one of them. With more than $most_rounds,
# several share a turn.
measure_all() {
    cpus=$(awk '/^cpu[0-9]/ { print substr($1, 4) }' /proc/stat)
    together=$((($(echo "$cpus" | wc -l) + most_rounds - 1) / most_rounds))
    echo "together=$together" >>probe/system
    longest=0
    for mode in count frequency period; do
        say "measuring by $mode"
        # shellcheck disable=SC2086 # one argument for each CPU
        set -- $cpus
        while [ $# -gt 0 ]; do
            before=$(now)
            if [ $((before + longest - started)) -gt $most_seconds ]; then
                say "leaving out the remaining runs, as this board is slow" && return
            fi
            running=0
            while [ $# -gt 0 ] && [ $((running += 1)) -le "$together" ]; do
                echo "run=$mode-$1" >>probe/system
                measure "$mode" "$1" &
                shift
            done
            wait
            took=$(($(now) - before))
            longest=$((took > longest ? took : longest))
        done
    done
}

main() {
    output=pmusim-probe.tar seconds=1
    while [ $# -gt 0 ]; do
        case $1:${2-} in
        -o:?*) output=$2 ;;
        -t:[1-5] | -t:0.[0-9] | -t:0.[0-9][0-9]) seconds=$2 ;;
        *) fail "usage: sh probe.sh [-o FILE.tar] [-t SECONDS], with at most 5 seconds" ;;
        esac
        shift 2
    done
    for program in perf taskset awk dd od tar; do
        command -v $program >/dev/null || fail "this needs $program, which is not in the PATH"
    done
    perf --version >/dev/null || fail "perf does not start; install the one for this kernel"
    started=$(now) || fail "this needs /proc to be mounted"
    if [ "$output" = - ]; then
        [ ! -t 1 ] || fail "an archive cannot go to a terminal; add '| base64' or name a file"
    elif ! (: >>"$output") 2>/dev/null; then
        fail "cannot write $output; name another file with -o"
    fi
    [ "$(id -u)" = 0 ] || say "without root, perf and dmesg may be refused"

    work=$(cd "${TMPDIR:-/tmp}" && pwd)/pmusim-probe.$$
    mkdir -m 700 "$work" || fail "cannot make $work; set TMPDIR to a folder that can be written"
    trap 'wait; rm -rf "$work"' EXIT
    trap 'exit 1' HUP INT PIPE TERM
    (
        # With this home, perf keeps no cache of build ids on the board.
        export HOME="$work"
        cd "$work" && mkdir probe || exit
        collect_system >probe/system
        collect_settings >probe/settings 2>/dev/null
        collect_tree 2>/dev/null

        # An old kernel lists the PMU's interrupts only while it is in use, so the loop itself reads them.
        cat >loop <<'END'
grep -E "$pmu_rows" /proc/interrupts >"$2.before"
trap 'times >"$2.times"; grep -E "$pmu_rows" /proc/interrupts >"$2.after"; exit 0' USR1
{ sleep "$1"; kill -USR1 $$; } &
while :; do :; done
END
        # These options only save time, and an old perf lacks them.
        record_options=$(perf record -h 2>&1 | awk '
            { for (i = 1; i <= 2; i++) if ($i ~ /^--no-(buildid|bpf-event)$/) print $i }')
        limit=$(cat $rate_limit 2>/dev/null)
        measure_all
        # The kernel lowers this limit by itself when interrupts are slow. The probe's own must not last.
        [ "$(cat $rate_limit 2>/dev/null)" = "$limit" ] || echo "$limit" >$rate_limit
        grep -E "$pmu_rows" /proc/interrupts >probe/interrupts
        collect_log >probe/log 2>/dev/null
        tar cf probe.tar probe
    ) >&2 || fail "cannot pack the results; is $work full?"
    if [ "$output" = - ]; then
        cat "$work/probe.tar"
    else
        cat "$work/probe.tar" >"$output" && say "wrote $output; give it to 'pmusim diagnose'"
    fi
}

main "$@" </dev/null
