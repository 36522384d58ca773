#pragma once

#include <functional>
#include <string_view>

#include "base/systemc.hpp"

namespace pmusim {

/// Returns the log's verb for a line that has just changed to `level`.
constexpr std::string_view rises_or_falls(bool level) {
    return level ? "rises" : "falls";
}

/// SystemC lets only one process write a signal. This module pairs an output port with that process, so that
/// any process may set the level.
class OutputLine final : public sc_core::sc_module {
public:
    explicit OutputLine(const sc_core::sc_module_name& name);

    sc_core::sc_out<bool>& port() { return port_; }
    bool level() const { return level_; }
    /// Returns whether the level changed. The call does nothing otherwise.
    bool drive(bool level) {
        if (level == level_) {
            return false;
        }
        toggle();
        return true;
    }

private:
    void toggle();
    void write();

    sc_core::sc_out<bool> port_{"port"};
    sc_core::sc_event changed_;
    bool level_ = false;
};

/// Wraps an input port, and calls `on_level` with its level when simulation starts and after each change.
class InputLine final : public sc_core::sc_module {
public:
    InputLine(const sc_core::sc_module_name& name, std::function<void(bool)> on_level);

    sc_core::sc_in<bool>& port() { return port_; }

private:
    void report();

    sc_core::sc_in<bool> port_{"port"};
    std::function<void(bool)> on_level_;
};

}  // namespace pmusim
