// A short recording on a machine with some settings at awkward values: what is not refused must run.

#include <fmt/format.h>

#include "sim/cli/commands.hpp"
#include "sim/config/built_in_files.hpp"
#include "tests/fuzz/sandbox.hpp"

using namespace pmusim;

namespace {

constexpr unsigned most_overrides = 3;

struct Board {
    std::string name;
    /// Without the tables of events, which would outnumber the rest.
    std::vector<std::pair<std::string, Settings::Entry>> settings;
};

std::vector<Board> built_in_boards() {
    std::vector<Board> boards;
    for (const std::string& name : built_in_names("board")) {
        Board& board = boards.emplace_back(Board{name});
        const Machine machine = load_machine({.board = name});
        for (const auto& [key, entry] : machine.settings.entries()) {
            if (!key.starts_with("core.events.") && !key.starts_with("kernel.event_maps.")) {
                board.settings.emplace_back(key, entry);
            }
        }
    }
    return boards;
}

std::string awkward_number(FuzzedDataProvider& input) {
    constexpr unsigned highest_bit = 62;
    constexpr unsigned highest_common_bit = 12;
    if (input.ConsumeBool()) {
        return input.PickValueInArray({"0", "1", "2", "3", "-1", "0.5", "1e-9", "1e30", "inf", "nan"});
    }
    const unsigned position =
        input.ConsumeIntegralInRange(0U, input.ConsumeBool() ? highest_bit : highest_common_bit);
    return std::to_string(bit(position) - input.ConsumeIntegralInRange(0, 1));
}

/// Of the setting's own type, so that it gets past the first check.
std::string awkward_value(FuzzedDataProvider& input, const Board& board, const Settings::Entry& entry) {
    if (entry.is_list) {
        std::vector<std::string> values(
            input.ConsumeIntegralInRange<std::size_t>(0, entry.values.size() + 1));
        for (std::string& value : values) {
            value = awkward_number(input);
        }
        return fmt::format("[{}]", fmt::join(values, ","));
    }
    if (const bool* flag = std::get_if<bool>(&entry.values.front())) {
        return *flag ? "false" : "true";
    }
    return std::holds_alternative<std::string>(entry.values.front())
               ? fuzz::pick(input, board.settings).second.text
               : awkward_number(input);
}

}  // namespace

int LLVMFuzzerTestOneInput(const u8* data, std::size_t size) {
    static const std::vector<Board> boards = built_in_boards();
    static const std::vector<std::string> kernels = built_in_names("kernel");
    FuzzedDataProvider input(data, size);
    const Board& board = fuzz::pick(input, boards);
    Arguments arguments = {"--board", board.name, "--kernel", fuzz::pick(input, kernels)};
    for (unsigned count = 0; count < most_overrides && input.remaining_bytes() > 0; ++count) {
        const auto& [key, entry] = fuzz::pick(input, board.settings);
        arguments.insert(arguments.end(), {"--set", key + "=" + awkward_value(input, board, entry)});
    }
    arguments.insert(arguments.end(), {"-N", "--max-time", "0.01", "--json", "run.json", "stream", "4", "2"});
    fuzz::enter_new_folder();
    fuzz::run_forked(record_command(), arguments);
    return 0;
}
