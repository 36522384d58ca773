#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "sim/diagnose/diagnosis.hpp"
#include "sim/diagnose/readers.hpp"
#include "tests/fuzz/sandbox.hpp"

namespace pmusim::fuzz {

/// Gives the input to one of diagnose's readers, and what that observes to the rules.
inline void read_and_judge(
    const u8* data, std::size_t size,
    const std::function<bool(std::string_view, const std::string&, diagnose::Observations&)>& read) {
    diagnose::Observations observations;
    bool was_read = false;
    allow_refusal(
        [&] { was_read = read({reinterpret_cast<const char*>(data), size}, "input", observations); });
    if (was_read && diagnose::diagnose(observations).verdict.empty()) {
        report_finding("there is no verdict");
    }
}

}  // namespace pmusim::fuzz
