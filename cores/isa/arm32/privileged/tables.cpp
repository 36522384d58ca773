#include "cores/isa/arm32/privileged/tables.hpp"

#include "cores/isa/arm32/integer/tables.hpp"
#include "cores/isa/arm32/privileged/instructions.hpp"

namespace pmusim::arm32::privileged {
namespace {

using enum Operation;
using integer::Form;
using integer::Row;

// A row for as_in_user_mode() keeps the rows below it from matching.
// clang-format off
constexpr auto arm_rows = std::to_array<Row>({
    {"simd",          "1111 001- ---- ---- ---- ---- ---- ----", checked_simd},
    {"simd",          "1111 0100 ---0 ---- ---- ---- ---- ----", checked_simd},
    {"cps",           "1111 0001 0000 EDM0 0000 000X XX0m mmmm", change_state},
    {"srs",           "1111 100P U1W0 1101 0000 0101 000m mmmm", store_return_state},
    {"rfe",           "1111 100P U0W1 nnnn 0000 1010 0000 0000", load_return_state},
    {"unconditional", "1111 ---- ---- ---- ---- ---- ---- ----", as_in_user_mode},

    {"wfe",           "cccc 0011 0010 0000 1111 0000 0000 0010", hint<wait_for_event>},
    {"wfi",           "cccc 0011 0010 0000 1111 0000 0000 0011", hint<wait_for_interrupt>},
    {"sev",           "cccc 0011 0010 0000 1111 0000 0000 0100", signal_event},
    {"mrs",           "cccc 0001 0R00 1111 dddd 0000 0000 0000", read_psr},
    {"msr",           "cccc 0001 0R10 KKKK 1111 0000 0000 nnnn", write_psr},
    {"msr",           "cccc 0011 0R10 KKKK 1111 xxxx xxxx xxxx", write_psr},
    {"hvc",           "1110 0001 0100 ---- ---- ---- 0111 ----", firmware_call<hypervisor_call>},
    {"smc",           "cccc 0001 0110 0000 0000 0000 0111 ----", firmware_call<secure_monitor_call>},
    {"subs pc",       "cccc 000O OOO1 nnnn 1111 kkkk kyy0 mmmm", return_by_arithmetic},
    {"subs pc",       "cccc 001O OOO1 nnnn 1111 xxxx xxxx xxxx", return_by_arithmetic},
    {"ldm^",          "cccc 100P U1W1 nnnn 1rrr rrrr rrrr rrrr", return_by_load},
    {"ldm^",          "cccc 100P U101 nnnn 0rrr rrrr rrrr rrrr", load_user_registers},
    {"stm^",          "cccc 100P U100 nnnn rrrr rrrr rrrr rrrr", store_user_registers},
    {"swp",           "cccc 0001 0-00 ---- ---- 0000 1001 ----", checked_swap},
    {"ldrt/strt",     "cccc 0100 -01L nnnn ---- ---- ---- ----", unprivileged<4>},
    {"ldrt/strt",     "cccc 0110 -01L nnnn ---- ---- ---0 ----", unprivileged<4>},
    {"ldrbt/strbt",   "cccc 0100 -11L nnnn ---- ---- ---- ----", unprivileged<1>},
    {"ldrbt/strbt",   "cccc 0110 -11L nnnn ---- ---- ---0 ----", unprivileged<1>},
    {"ldrht/strht",   "cccc 0000 --1L nnnn ---- ---- 1011 ----", unprivileged<2>},
    {"undefined",     "cccc 0000 --10 ---- ---- ---- 11-1 ----", as_in_user_mode},
    {"ldrsbt",        "cccc 0000 --1L nnnn ---- ---- 1101 ----", unprivileged<1>},
    {"ldrsht",        "cccc 0000 --1L nnnn ---- ---- 1111 ----", unprivileged<2>},
});

constexpr auto narrow_thumb_rows = std::to_array<Row>({
    {"cps",           "1011 0110 011D 0XXX", change_state},
    {"wfe",           "1011 1111 0010 0000", hint<wait_for_event>},
    {"wfi",           "1011 1111 0011 0000", hint<wait_for_interrupt>},
    {"sev",           "1011 1111 0100 0000", signal_event},
});

constexpr auto wide_thumb_rows = std::to_array<Row>({
    {"srs",           "1110 100- U0W0 1101 1100 0000 000m mmmm", store_return_state},
    {"rfe",           "1110 100- U0W1 nnnn 1100 0000 0000 0000", load_return_state},
    {"msr",           "1111 0011 100R nnnn 1000 KKKK 0000 0000", write_psr},
    {"wfe",           "1111 0011 1010 1111 1000 0000 0000 0010", hint<wait_for_event>},
    {"wfi",           "1111 0011 1010 1111 1000 0000 0000 0011", hint<wait_for_interrupt>},
    {"sev",           "1111 0011 1010 1111 1000 0000 0000 0100", signal_event},
    {"hint",          "1111 0011 1010 1111 1000 0000 ---- ----", as_in_user_mode},
    {"cps",           "1111 0011 1010 1111 1000 0EDM XXXm mmmm", change_state},
    {"subs pc",       "1111 0011 1101 1110 1000 1111 iiii iiii", return_by_arithmetic},
    {"mrs",           "1111 0011 111R 1111 1000 dddd 0000 0000", read_psr},
    {"hvc",           "1111 0111 1110 ---- 1000 ---- ---- ----", firmware_call<hypervisor_call>},
    {"smc",           "1111 0111 1111 ---- 1000 0000 0000 0000", firmware_call<secure_monitor_call>},
    {"simd",          "111- 1111 ---- ---- ---- ---- ---- ----", checked_simd},
    {"simd",          "1111 1001 ---0 ---- ---- ---- ---- ----", checked_simd},
    {"literal",       "1111 100- 0--1 1111 ---- 1110 ---- ----", as_in_user_mode},
    {"ldrbt/strbt",   "1111 100- 000L nnnn ---- 1110 iiii iiii", unprivileged<1>},
    {"ldrht/strht",   "1111 100- 001L nnnn ---- 1110 iiii iiii", unprivileged<2>},
    {"ldrt/strt",     "1111 1000 010L nnnn ---- 1110 iiii iiii", unprivileged<4>},
});

// Thumb's encodings are ARM's with the condition "always".
constexpr auto coprocessor_rows = std::to_array<Row>({
    {"vmrs/vmsr",     "cccc 1110 111- 0001 ---- 1010 0001 0000", checked_vfp},
    {"vmov",          "cccc 1110 000- ---- ---- 1010 ---1 ----", checked_vfp},
    {"vmsr",          "cccc 1110 ooo0 NNNN tttt 1010 0001 0000", write_coprocessor},
    {"vmrs",          "cccc 1110 ooo1 NNNN tttt 1010 0001 0000", read_coprocessor},
    {"vfp",           "cccc 1110 ---- ---- ---- 101- ---- ----", checked_vfp},
    {"vfp",           "cccc 110- ---- ---- ---- 101- ---- ----", checked_vfp},
    {"mcr",           "cccc 1110 ooo0 NNNN tttt 111- ppp1 MMMM", write_coprocessor},
    {"mrc",           "cccc 1110 ooo1 NNNN tttt 111- ppp1 MMMM", read_coprocessor},
});
// clang-format on

const Row* find_privileged_row(Form form, u32 word) {
    constexpr u32 unconditional = 0b1111;
    constexpr std::array<std::span<const Row>, 3> tables = {arm_rows, narrow_thumb_rows, wide_thumb_rows};
    const Row* const row = find_encoding(tables[static_cast<std::size_t>(form)], word);
    if (row != nullptr || form == Form::narrow_thumb || bits(word, 31, 28) == unconditional) {
        return row;
    }
    return find_encoding<Row>(coprocessor_rows, word);
}

}  // namespace

const Row& PrivilegedInstructions::look_up(Form form, u32 word) const {
    const Row* const row = find_privileged_row(form, word);
    return row != nullptr ? *row : Arm32::look_up(form, word);
}

void as_in_user_mode(Decoder& decoder, const Fields& fields) {
    Instruction& instruction = decoder.instruction();
    const Row& row =
        integer::find_user_row(integer::form_of(instruction.location.mode, instruction.size), fields.word);
    instruction.name = row.name;
    row.decode(decoder, {row.pattern, fields.word});
}

}  // namespace pmusim::arm32::privileged
