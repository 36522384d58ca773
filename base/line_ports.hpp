#pragma once

#include <functional>

#include "base/systemc.hpp"

namespace pmusim {

/// An output port with the one process that writes it, so that any process may set its level.
class OutputLine final : public sc_core::sc_module {
public:
    explicit OutputLine(const sc_core::sc_module_name& name);

    sc_core::sc_out<bool>& port() { return port_; }
    bool level() const { return level_; }
    /// Costs nothing unless the level changes.
    void drive(bool level) {
        if (level != level_) {
            change();
        }
    }

private:
    void change();
    void write();

    sc_core::sc_out<bool> port_{"port"};
    sc_core::sc_event changed_;
    bool level_ = false;
};

/// An input port that reports its level at the start and after each change.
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
