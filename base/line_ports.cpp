#include "base/line_ports.hpp"

#include <utility>

namespace pmusim {

OutputLine::OutputLine(const sc_core::sc_module_name& name) : sc_module(name) {
    SC_HAS_PROCESS(OutputLine);
    SC_METHOD(write);
    sensitive << changed_;
}

void OutputLine::toggle() {
    level_ = !level_;
    // An immediate notification saves a delta cycle, but only a process may make one.
    if (sc_core::sc_get_status() == sc_core::SC_RUNNING) {
        changed_.notify();
    } else {
        changed_.notify(sc_core::SC_ZERO_TIME);
    }
}

void OutputLine::write() {
    port_.write(level_);
}

InputLine::InputLine(const sc_core::sc_module_name& name, std::function<void(bool)> on_level)
    : sc_module(name), on_level_(std::move(on_level)) {
    SC_HAS_PROCESS(InputLine);
    SC_METHOD(report);
    sensitive << port_;
}

void InputLine::report() {
    on_level_(port_.read());
}

}  // namespace pmusim
