# Prints the tables of scripts/kernel-costs from two logs: the real kernel's, and then the model's.

function cell(side, experiment, figure) {
    return (side, experiment, figure) in value ? sprintf("%.0f", value[side, experiment, figure]) : "-"
}

function pair(experiment, figure) {
    return cell("real", experiment, figure) " / " cell("model", experiment, figure)
}

function sorted(side, frequency,    n, i, j, list, swap, text) {
    n = split(samples[side, frequency], list, " ")
    for (i = 2; i <= n; i++) {
        for (j = i; j > 1 && list[j - 1] + 0 > list[j] + 0; j--) {
            swap = list[j]; list[j] = list[j - 1]; list[j - 1] = swap
        }
    }
    for (i = 1; i <= n; i++) text = text " " list[i]
    return text
}

{ side = FNR == NR ? "real" : "model"; sub(/\r$/, "") }

$1 == "cost" {
    value[side, $2, $3] = $4
    if (side == "real" && $3 == "cycles") experiments[++experiment_count] = $2
}

$1 == "samples" {
    if (side == "real" && !((side, $2) in samples)) frequencies[++frequency_count] = $2
    samples[side, $2] = samples[side, $2] " " $3
}

END {
    instructions = ("real", "tick", "inst_retired") in value ? "inst_retired" : "inst_renamed"
    printf "\n| %s: real / model | Cycles | Counted | Spread | Instructions | Mispredicts | L1D refills | L1I refills |\n", board
    print "|---|--:|--:|--:|--:|--:|--:|--:|"
    for (row = 1; row <= experiment_count; row++) {
        name = experiments[row]
        printf "| %s | %s | %s | %s | %s | %s | %s | %s |\n", name, pair(name, "cycles"), pair(name, "counted"),
            pair(name, "spread"), pair(name, instructions), pair(name, "br_mis_pred"),
            pair(name, "l1d_cache_refill"), pair(name, "l1i_cache_refill")
    }
    printf "\n| %s | Real / model |\n|---|--:|\n", board
    printf "| cycles from a tick's deadline to perf's part of it | %s |\n", pair("tick", "until-perf")
    printf "| cycles that one side of a sampled ping-pong counts | %s |\n", pair("sampled-ping-pong", "counted")
    printf "| per cent of its samples that are delivered | %s |\n", pair("sampled-ping-pong", "percent-delivered")
    printf "| cycles that a task counts for a nap | %s |\n", pair("nap", "in-task")
    printf "\n| %s at 50 MHz: samples of each run | Real | Model |\n|---|---|---|\n", board
    for (row = 1; row <= frequency_count; row++) {
        name = frequencies[row]
        printf "| -F %d |%s |%s |\n", name, sorted("real", name), sorted("model", name)
    }
}
