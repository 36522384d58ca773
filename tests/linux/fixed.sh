# shellcheck shell=dash
# Runs the cases of cases.tsv under Debian's kernel, for scripts/compare-linux. A line of "== NAME" opens each part of the output.
set -f
tab=$(printf '\t')
limit=/proc/sys/kernel/perf_event_max_sample_rate

pmu_interrupts() { awk '/arm-pmu/ { sum += $2 + $3 } END { print sum + 0 }' /proc/interrupts; }

echo "== kernel"
uname -v
echo "== cores"
nproc

# Most of perf's own time goes to the kernel's symbols, which the counts do not need.
echo 2 >/proc/sys/kernel/kptr_restrict
while IFS=$tab read -r name runs rate arguments; do
    for _ in $(seq "$runs"); do
        echo "== $name"
        echo "$rate" >$limit
        # shellcheck disable=SC2086 # the arguments are several words
        case $arguments in
        stat*) perf stat -x ';' ${arguments#stat} ;;
        record*) perf record --quiet --no-buildid --no-bpf-event ${arguments#record} && perf report --stats ;;
        esac </dev/null
    done
done <cases.tsv
echo 0 >/proc/sys/kernel/kptr_restrict
echo 100000 >$limit

echo "== plain stat"
perf stat -x ';' -e cycles,instructions,branches,branch-misses,cache-references,cache-misses uname
for _ in 1 2 3; do
    echo "== plain record"
    perf record -F 100 ./noploop 10
done
if [ "$(uname -m)" = aarch64 ]; then
    echo "== long"
    before=$(pmu_interrupts)
    perf stat -x ';' -e armv8_pmuv3/event=0x08,long/u ./dummy-loop 3000000000
    echo "$(($(pmu_interrupts) - before)) interrupts"
fi
