#include <string>

#include "base/error.hpp"
#include "sim/diagnose/readers.hpp"
#include "sim/diagnose/text/clean_text.hpp"
#include "sim/diagnose/text/parts.hpp"
#include "sim/diagnose/text/perf_command.hpp"
#include "sim/diagnose/text/scanning.hpp"

namespace pmusim::diagnose {

bool read_text(std::string_view bytes, const std::string& name, Observations& into) {
    const std::string text = clean_text(bytes);
    bool has_found = false;
    for (const auto read : {read_stat_runs, read_messages, read_interrupt_tables, read_system_facts}) {
        has_found |= read(text, into);
    }
    if (!has_found) {
        if (contains(text, "/dts-v1/")) {
            throw Error("{} is the source of a device tree; compile it with 'dtc -O dtb'", name);
        }
        return false;
    }
    for (Lines lines(text); lines.advance();) {
        if (const std::optional<std::string> command = find_perf_command(lines)) {
            into.commands.push_back(*command);
        }
    }
    return true;
}

}  // namespace pmusim::diagnose
