#pragma once

#include "base/systemc.hpp"

namespace pmusim {

/// Drives its output high while any of its inputs is high.
class OrGate final : public sc_core::sc_module {
public:
    OrGate(const sc_core::sc_module_name& name, unsigned input_count)
        : sc_module(name), inputs_("input", input_count) {
        SC_HAS_PROCESS(OrGate);
        SC_METHOD(update_output);
        for (unsigned index = 0; index < input_count; ++index) {
            sensitive << inputs_[index];
        }
    }

    sc_core::sc_in<bool>& input(unsigned index) { return inputs_.at(index); }
    sc_core::sc_out<bool>& output() { return output_; }

private:
    void update_output() {
        // The loop uses an index because clang 14 finds the comparison of sc_vector's iterators ambiguous.
        bool any = false;
        for (std::size_t index = inputs_.size(); index-- > 0;) {
            any |= inputs_[index].read();
        }
        output_.write(any);
    }

    sc_core::sc_vector<sc_core::sc_in<bool>> inputs_;
    sc_core::sc_out<bool> output_{"output"};
};

}  // namespace pmusim
