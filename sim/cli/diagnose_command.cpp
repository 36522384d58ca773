#include <algorithm>
#include <iostream>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/log.hpp"
#include "host/exit_status.hpp"
#include "host/output_file.hpp"
#include "host/terminal.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/outputs.hpp"
#include "sim/config/settings_file.hpp"
#include "sim/diagnose/readers.hpp"
#include "sim/diagnose/replay/replay.hpp"
#include "sim/diagnose/report.hpp"
#include "sim/output/json_report.hpp"
#include "sim/page/page.hpp"

namespace pmusim {
namespace {

/// Reads what it can, and tells the user of each file that it cannot. Returns nothing if that is all of them.
std::optional<diagnose::Observations> observe(const Arguments& files) {
    diagnose::Observations observations;
    bool has_read_one = false;
    for (const std::string& file : files) {
        try {
            diagnose::read_file(file, observations);
            has_read_one = true;
        } catch (const Error& failure) {
            if (caught_stop_signal() != 0) {
                throw;
            }
            tell_user("{}", failure.what());
        }
    }
    return has_read_one ? std::optional(std::move(observations)) : std::nullopt;
}

int diagnose_files(const CommandLine& line) {
    const Arguments& files = line.operands();
    if (files.empty()) {
        throw Error(
            "name a perf.data, a text file, a device tree or the probe's archive, or - for standard input");
    }
    if (std::ranges::count(files, "-") > 1) {
        throw Error("standard input (-) can be read only once");
    }
    if (line.has("save-board") && line.text("save-board") != "-" &&
        !names_a_settings_file(*line.text("save-board"))) {
        throw Error("--save-board takes a name that ends in .toml, as --board does, not '{}'",
                    *line.text("save-board"));
    }
    Inputs inputs;
    for (const std::string& file : files) {
        if (file != "-") {
            inputs.files.push_back({"a file to diagnose", file});
        }
    }
    prepare_outputs(line, inputs);
    std::optional<OutputFile> json;
    std::optional<OutputFile> html;
    std::optional<OutputFile> board;
    if (line.has("save-board")) {
        board.emplace(*line.text("save-board"));
    }
    if (line.has("json")) {
        json.emplace(*line.text("json"));
    }
    if (line.has("html")) {
        html.emplace(*line.text("html"));
    }

    const std::optional<diagnose::Observations> observations = observe(files);
    if (!observations) {
        return failure_status;
    }
    diagnose::Diagnosis diagnosis = diagnose::diagnose(*observations);
    if (line.has("replay") || board) {
        const diagnose::ReplayResult result = diagnose::replay(*observations, diagnosis, plan_of);
        diagnosis.replay = result.replay;
        if (board) {
            board->append(result.board_file);
            finish_output([&] { board->commit(); });
        }
    }

    std::cout << diagnose::diagnosis_text(*observations, diagnosis) << std::flush;
    if (json) {
        json->append(json_text(diagnose::diagnosis_json(*observations, diagnosis)));
        finish_output([&] { json->commit(); });
    }
    if (html) {
        html->append(diagnosis_page(*observations, diagnosis));
        finish_output([&] { html->commit(); });
    }
    return 0;
}

}  // namespace

Subcommand diagnose_command() {
    return {"diagnose",
            "find what is wrong with perf on a real board, from its files",
            "FILE... [OPTIONS]",
            "  pmusim diagnose perf.data --replay\n"
            "  pmusim diagnose mail.txt board.dtb      perf stat, dmesg and /proc/interrupts, as pasted\n"
            "  dmesg | pmusim diagnose -\n"
            "  pmusim diagnose pmusim-probe.tar        see 'pmusim probe --help'\n",
            {{"Replay",
              {{"replay", nullptr, "run the nearest simulated board with and without the suspected fault"},
               {"save-board", "FILE.toml", "replay, and keep that board for --board"}}},
             {"Output",
              {{"json", "FILE", "write the diagnosis as JSON"},
               {"html", "FILE", "write it as a page, with charts of the samples"}}}},
            false,
            diagnose_files};
}

}  // namespace pmusim
