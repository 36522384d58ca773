#pragma once

// Fuzzed guests make file calls on the host, so the fuzzers run only in the sandbox of scripts/fuzz.

#include <functional>
#include <iterator>
#include <span>
#include <string>
#include <string_view>

#include <fuzzer/FuzzedDataProvider.h>

#include "sim/cli/command_line.hpp"

extern "C" int LLVMFuzzerTestOneInput(const pmusim::u8* data, std::size_t size);

namespace pmusim::fuzz {

template <typename Elements>
const auto& pick(FuzzedDataProvider& input, const Elements& elements) {
    return *std::next(elements.begin(), input.ConsumeIntegralInRange<int>(0, elements.size() - 1));
}

/// Of a program that has been built from guests/.
std::string guest_path(std::string_view name, std::string_view instruction_set);

/// Runs `work`, which may refuse its input with an Error. Any other exception is a finding.
void allow_refusal(const std::function<void()>& work);

/// Makes an empty folder the working one.
void enter_new_folder();
/// Returns `name`.
std::string write_file(const std::string& name, std::span<const u8> content);

/// Runs one of pmusim's commands. SystemC elaborates once, so this forks, and takes over the child's
/// coverage.
void run_forked(const Subcommand& command, const Arguments& arguments);

/// Says what is wrong, and ends the process so that libFuzzer keeps the input.
[[noreturn]] void report_finding(std::string_view text);

}  // namespace pmusim::fuzz
