#include "process/calls/call_table.hpp"

#include <algorithm>
#include <array>

#include "process/calls/call_rows.hpp"

namespace pmusim::process {
namespace {

/// The files are listed here because the linker would drop, from a static library, a file that only
/// registered itself.
constexpr std::array files_of_calls = {
    &calls::anonymous_file_calls, &calls::attribute_calls,      &calls::clone_calls,
    &calls::copy_calls,           &calls::credential_calls,     &calls::descriptor_calls,
    &calls::exec_calls,           &calls::file_data_calls,      &calls::futex_calls,
    &calls::lock_calls,           &calls::memory_calls,         &calls::page_calls,
    &calls::path_calls,           &calls::perf_calls,           &calls::pid_calls,
    &calls::poll_calls,           &calls::prctl_calls,          &calls::process_calls,
    &calls::read_write_calls,     &calls::scheduling_calls,     &calls::signal_calls,
    &calls::socket_calls,         &calls::socket_message_calls, &calls::system_v_calls,
    &calls::time_calls,
};

using RowsByName = std::map<std::string_view, SystemCall>;

RowsByName gather_rows(std::span<const SystemCall> own_calls, unsigned word_size) {
    RowsByName by_name;
    const auto add = [&](std::span<const SystemCall> rows) {
        for (const SystemCall& row : rows) {
            by_name.emplace(row.name, row);
        }
    };
    // The first row of a name stays, so a port's own rows override the shared ones.
    add(own_calls);
    for (const auto rows_of_file : files_of_calls) {
        const calls::CallRows rows = rows_of_file();
        add(word_size == sizeof(u32) ? rows.only_32_bit : rows.only_64_bit);
        add(rows.every_port);
    }
    return by_name;
}

}  // namespace

CallTable::CallTable(std::span<const CallNumbers> numbers, std::span<const SystemCall> own_calls,
                     unsigned word_size) {
    const RowsByName rows = gather_rows(own_calls, word_size);
    for (auto [number, names] : numbers) {
        while (!names.empty()) {
            const std::string_view name = names.substr(0, names.find(' '));
            const auto row = rows.find(name);
            calls_[number++] = row != rows.end() ? row->second : SystemCall{name, calls::refusal_of(name)};
            names.remove_prefix(std::min(name.size() + 1, names.size()));
        }
    }
}

const SystemCall* CallTable::find(u64 number) const {
    const auto row = calls_.find(number);
    return row != calls_.end() ? &row->second : nullptr;
}

}  // namespace pmusim::process
