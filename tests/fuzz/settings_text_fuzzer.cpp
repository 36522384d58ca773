// Text as a board, kernel, core or scenario file, and as the value of --set, --vary and --shard.

#include "sim/config/settings_file.hpp"
#include "sim/scenario/scenario.hpp"
#include "sim/sweep/sweep.hpp"
#include "tests/fuzz/sandbox.hpp"

using namespace pmusim;

int LLVMFuzzerTestOneInput(const u8* data, std::size_t size) {
    const std::string text(data, data + size);
    fuzz::allow_refusal([&] { parse_override(text).to_toml(); });
    fuzz::allow_refusal([&] { Shard::parse(text).has(1); });
    fuzz::allow_refusal([&] {
        const Sweep sweep({text});
        sweep.options_of(sweep.runs());
    });
    fuzz::allow_refusal([&] {
        // Most inputs end here, before anything slow.
        const Settings settings = parse_settings(text, "fuzzed.toml");
        settings.to_toml();
        fuzz::enter_new_folder();
        const std::string file = fuzz::write_file("fuzzed.toml", {data, size});
        if (!settings.children("kernel").empty() && settings.children("board").empty()) {
            load_machine({.kernel = file});
        } else if (!settings.children("core").empty() && settings.children("board").empty()) {
            load_machine({.overrides = {"board.core=" + file}});
        } else if (!settings.children("board").empty()) {
            load_machine({.board = file});
        } else {
            load_scenario(file);
        }
    });
    return 0;
}
