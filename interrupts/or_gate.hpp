#pragma once

#include <algorithm>

#include "base/systemc.hpp"

namespace pmusim {

/// Joins any number of lines into one.
class OrGate final : public sc_core::sc_module {
public:
    OrGate(const sc_core::sc_module_name& name, unsigned input_count)
        : sc_module(name), inputs_("input", input_count) {
        SC_HAS_PROCESS(OrGate);
        SC_METHOD(update_output);
        for (sc_core::sc_in<bool>& port : inputs_) {
            sensitive << port;
        }
    }

    sc_core::sc_in<bool>& input(unsigned index) { return inputs_.at(index); }
    sc_core::sc_out<bool>& output() { return output_; }

private:
    void update_output() {
        output_.write(std::any_of(inputs_.begin(), inputs_.end(),
                                  [](const sc_core::sc_in<bool>& port) { return port.read(); }));
    }

    sc_core::sc_vector<sc_core::sc_in<bool>> inputs_;
    sc_core::sc_out<bool> output_{"output"};
};

}  // namespace pmusim
