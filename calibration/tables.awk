# Makes tables of the rows of silicon.tsv, to which scripts/accuracy has added the clock and the model's figure.

function note(group, error) {
    sum[$1, group] += error < 0 ? -error : error
    count[$1, group]++
}

function mean(board, group) {
    if (!count[board, group]) {
        return "-"
    }
    return sprintf("%.1f%% (%d)", sum[board, group] / count[board, group], count[board, group])
}

{
    if (!($1 in rows)) {
        boards[++board_count] = $1
    }
    silicon = $3; unit = $4; is_tested = $5 == "yes"; is_fitted = $6 == "yes"; chip = $7; mhz = $9
    model = unit == "cycles" ? $10 * mhz / 1000 : $10
    error = 100 * (model / silicon - 1)
    kind = unit == "MB/s" ? "bandwidth" : "latency"
    if (is_tested) {
        note("tested " kind, error)
    }
    if (!is_fitted) {
        note("unfitted " kind, error)
    }
    format = "| %s | %s | %s | " (unit == "cycles" ? "%.2f" : "%.1f") " | %s | %+.1f%% | %s | %s |\n"
    rows[$1] = rows[$1] sprintf(format, $2, chip, silicon, model, unit, error, is_tested ? "tested" : "",
                                is_fitted ? "fitted" : "")
}

END {
    print "| Board | Tested latencies | Tested bandwidths | Unfitted latencies | Unfitted bandwidths |"
    print "|---|--:|--:|--:|--:|"
    for (place = 1; place <= board_count; place++) {
        board = boards[place]
        printf "| %s | %s | %s | %s | %s |\n", board, mean(board, "tested latency"),
               mean(board, "tested bandwidth"), mean(board, "unfitted latency"), mean(board, "unfitted bandwidth")
    }
    for (place = 1; place <= board_count; place++) {
        printf "\n| %s | Chip | Silicon | Model | Unit | Error | | |\n", boards[place]
        printf "|---|---|--:|--:|---|--:|---|---|\n%s", rows[boards[place]]
    }
}
