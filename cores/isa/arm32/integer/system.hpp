#pragma once

#include "cores/isa/arm32/integer/decoder.hpp"

namespace pmusim::arm32::integer {

/// For hints, and for what user mode ignores. WFI and WFE may end at any time, and here do so at once.
void no_operation(Decoder& decoder, const Fields& fields);
void undefined(Decoder& decoder, const Fields& fields);
/// For what a Cortex-A9 under Linux would run, but pmusim cannot.
void missing(Decoder& decoder, const Fields& fields);
void supervisor_call(Decoder& decoder, const Fields& fields);
/// BKPT ignores the condition of an IT block, so it wants no guard.
void breakpoint(Decoder& decoder, const Fields& fields);
/// Only checks the instruction: its effect is the mode of the next one.
void if_then(Decoder& decoder, const Fields& fields);

void read_status(Decoder& decoder, const Fields& fields);
/// From n, or from the modified immediate x. F selects NZCVQ, G the GE flags and E the byte order, which must
/// stay little-endian. User mode can write no more.
void write_status(Decoder& decoder, const Fields& fields);

/// Makes the instruction run on its own, with the rest of the system in step.
void synchronise(Instruction& instruction);
void emit_write_nzcv(Decoder& decoder, Slot value);

// The register is named by o (opc1), N (CRn), M (CRm) and p (opc2).
void read_cp15(Decoder& decoder, const Fields& fields);
void write_cp15(Decoder& decoder, const Fields& fields);

template <Event Counted>
void barrier(Decoder& decoder, const Fields& /*fields*/) {
    decoder.instruction().work = Work::barrier;
    decoder.instruction().event = Counted;
}

// These hand the word, in its ARM encoding, to the decoder of VFP and Advanced SIMD.
void floating_point(Decoder& decoder, const Fields& fields);
void simd_data_processing(Decoder& decoder, const Fields& fields);
void simd_load_store(Decoder& decoder, const Fields& fields);

}  // namespace pmusim::arm32::integer
