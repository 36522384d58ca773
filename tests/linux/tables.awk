# Reads the console of a boot that ran fixed.sh, and then the model's log. Prints a table of checks on the first and one
# that compares the two, and fails if a row does. A figure that is missing fails.

BEGIN {
    FS = ";"
    most_sample_percent = 2
    most_throttle_percent = 10
    most_running_points = 2
}

function magnitude(value) { return value < 0 ? -value : value }

function verdict(holds) {
    failures += !holds
    return holds ? "" : " **out of range**"
}

function check(what, value, least, most) {
    printf "| %s | %s%s | %s |\n", what, value, verdict(value ~ /^[0-9]+$/ && value + 0 >= least && (most == "" || value + 0 <= most)),
        most == "" ? "at least " least : least == most ? least : sprintf("%.0f to %.0f", least, most)
}

function row(name, figure, real, model, difference, holds) {
    printf "| %s | %s | %s | %s | %s%s |\n", name, figure, real, model, difference, verdict(holds)
}

# Of a case's runs, whose number is odd.
function median(side, name, type,    count, one, other, below, above, value) {
    count = runs[side, name]
    for (one = 1; one <= count; one++) {
        value = records[side, name, one, type] + 0
        below = above = 0
        for (other = 1; other <= count; other++) {
            below += records[side, name, other, type] + 0 < value
            above += records[side, name, other, type] + 0 > value
        }
        if (below < count / 2 && above < count / 2) {
            return value
        }
    }
    return 0
}

function compare_records(name, type, figure, most_percent,    real, model, percent) {
    real = median("real", name, type)
    model = median("model", name, type)
    figure = figure (runs["model", name] > 1 ? ", median of " runs["model", name] : "")
    if (real == 0) {
        row(name, figure, real, model, "-", 0)
    } else {
        percent = 100 * (model / real - 1)
        row(name, figure, real, model, sprintf("%+.1f%%", percent), magnitude(percent) <= most_percent)
    }
}

# The row is that of the event on which the two differ most.
function compare_running(name,    each, event, worst, gap, widest, complete) {
    widest = -1
    complete = 1
    for (each = 1; each <= event_count["model", name]; each++) {
        event = events["model", name, each]
        complete = complete && counts["real", name, event] ~ /^[0-9]+$/ && counts["model", name, event] ~ /^[0-9]+$/
        gap = magnitude(running["model", name, event] - running["real", name, event])
        if (gap > widest) {
            widest = gap
            worst = event
        }
    }
    row(name, "running: " worst, running["real", name, worst] "%", running["model", name, worst] "%",
        sprintf("%+.1f points", running["model", name, worst] - running["real", name, worst]),
        complete && widest <= most_running_points)
}

FNR == 1 { side = NR == 1 ? "real" : "model" }
{ sub(/\r$/, "") }

/^== / {
    part = substr($0, 4)
    if (++runs[side, part] == 1 && side == "model") {
        cases[++case_count] = part
    }
    next
}

!((side, part) in first_line) { first_line[side, part] = $0 }

# From perf report --stats, whose totals come before the same lines for each event.
/^ *(SAMPLE|THROTTLE) events:/ {
    split($0, words, " ")
    if (!((side, part, runs[side, part], words[1]) in records)) {
        records[side, part, runs[side, part], words[1]] = words[3]
    }
}

# From perf record.
side == "real" && match($0, /[0-9]+ samples\)/) {
    records[side, part, runs[side, part], "told"] = substr($0, RSTART) + 0
    told[part] = told[part] (told[part] == "" ? "" : ", ") (substr($0, RSTART) + 0)
}

side == "real" && /^[0-9]+ interrupts$/ { interrupts[part] = $0 + 0 }

# From perf stat: the count, its unit, the event, and the time and share of it for which it ran.
NF >= 5 && $3 != "" {
    events[side, part, ++event_count[side, part]] = $3
    counts[side, part, $3] = $1
    running[side, part, $3] = $5
}

END {
    match(first_line["real", "kernel"], /Debian [^ ]+/)
    printf "\n| %s, %s | Real perf | Range |\n|---|--:|--:|\n", board, substr(first_line["real", "kernel"], RSTART, RLENGTH)
    check("cores", first_line["real", "cores"], 2, 2)
    wanted_count = split("cycles instructions branches branch-misses cache-references cache-misses", wanted, " ")
    for (each = 1; each <= wanted_count; each++) {
        check("`stat uname`: " wanted[each], counts["real", "plain stat", wanted[each]], 1, "")
    }
    check("`record -F 100 noploop 10`: samples, median of " told["plain record"], median("real", "plain record", "told"), 995, 1025)
    if (architecture == "arm64") {
        # Two instructions a turn, and a few around the loop. With no interrupt, only the chain can have carried.
        check("`long` instructions of 3,000,000,000 turns", counts["real", "long", events["real", "long", 1]], 6e9, 6e9 + 1000)
        check("PMU interrupts meanwhile", interrupts["long"], 0, 0)
    }

    printf "\n| %s | Figure | Real | Model | Difference |\n|---|---|--:|--:|--:|\n", board
    for (each = 1; each <= case_count; each++) {
        name = cases[each]
        if (("model", name) in event_count) {
            compare_running(name)
            continue
        }
        compare_records(name, "SAMPLE", "samples", most_sample_percent)
        if (name ~ /^throttling/) {
            compare_records(name, "THROTTLE", "throttles", most_throttle_percent)
        }
    }
    exit failures > 0
}
