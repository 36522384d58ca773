#include "tests/support/random_loops.hpp"

#include <array>
#include <functional>

#include <fmt/format.h>

#include "tests/support/random_choice.hpp"

namespace pmusim::test {
namespace {

// r0-r5 hold values, r6-r8 control the loop, r9 and r11 point to the cells, r10 counts inner loops, and r12
// is a temporary. The frame has cells too, and above them the counter of an unoptimised loop.
constexpr unsigned value_registers = 6;
constexpr unsigned busy_cells_size = 16;
constexpr unsigned results_offset = 64;
constexpr unsigned frame_size = 44;
constexpr unsigned frame_counter = 32;

constexpr std::array conditions = {"eq", "ne", "hs", "lo", "mi", "pl", "vs",
                                   "vc", "hi", "ls", "ge", "lt", "gt", "le"};
constexpr std::array<u32, 10> edges = {0,      0,       0,          0x80,       0x100,
                                       0x8000, 0x10000, 0x80000000, 0x80000000, 0x40000000};

class LoopWriter {
public:
    LoopWriter(std::string_view name, u64 seed, unsigned most_trips)
        : name_(name),
          random_(seed, "loop"),
          thumb_(one_in(2)),
          trips_(1 + random_.below(one_in(8) ? 20 : most_trips)) {}

    std::string write() {
        line(".syntax unified; .arch armv7-a; .fpu neon; .text; .balign 4; {}", thumb_ ? ".thumb" : ".arm");
        line(".global {0}; .type {0}, %function", name_);
        place(name_);
        write_entry();
        using Control = void (LoopWriter::*)();
        constexpr std::array<Control, 7> controls = {&LoopWriter::count_down,
                                                     &LoopWriter::count_to_limit,
                                                     &LoopWriter::count_to_limit,
                                                     &LoopWriter::count_narrowly,
                                                     &LoopWriter::count_on_stack,
                                                     &LoopWriter::count_in_64_bits,
                                                     &LoopWriter::count_with_test_on_top};
        std::invoke(pick(controls), this);
        write_exit();
        text_ += leaves_;
        line(".size {0}, . - {0}", name_);
        return text_;
    }

private:
    using Statement = void (LoopWriter::*)();

    template <typename... Arguments>
    void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        text_ += "    " + fmt::format(format, std::forward<Arguments>(arguments)...) + "\n";
    }
    std::string new_label() { return fmt::format(".L{}_{}", name_, labels_++); }
    void place(std::string_view label) { text_ += fmt::format("{}:\n", label); }
    void set(std::string_view target, u32 value) {
        line("movw {0}, #{1}; movt {0}, #{2}", target, bits(value, 15, 0), bits(value, 31, 16));
    }

    // No expression draws twice: the order of a call's arguments differs between compilers.
    bool one_in(u64 count) { return pmusim::test::one_in(random_, count); }
    template <typename T, std::size_t count>
    T pick(const std::array<T, count>& choices) {
        return pmusim::test::pick(random_, choices);
    }
    /// The low registers are favoured, so that statements depend on each other.
    std::string value() {
        const u64 limit = one_in(2) ? value_registers / 2 : value_registers;
        return fmt::format("r{}", random_.below(limit));
    }
    u32 step() { return pick(std::array<u32, 10>{1, 1, 1, 1, 2, 3, 4, 255, 0x10000, 0x1000000}); }
    /// Returns a value from which counting up or down in small steps crosses a boundary before the loop ends.
    u32 near_edge() {
        const u32 edge = pick(edges);
        return edge + random_.below(2 * trips_) - trips_;
    }
    std::string cell(unsigned alignment) {
        const char* const base = pick(std::array{"r11", "r11", "r9", "sp"});
        return fmt::format("[{}, #{}]", base, align_down(random_.below(busy_cells_size), alignment));
    }

    void write_entry() {
        line("mov r12, r0; push {{r4-r11, lr}}; sub sp, #{}; mov r11, r12", frame_size);
        line("add r9, r11, #{}", 4 * random_.below(3));
        for (unsigned offset = 0; offset < busy_cells_size; offset += 4) {
            set("r12", near_edge());
            line("str r12, [r11, #{0}]; str r12, [sp, #{0}]", offset);
        }
        line("str r12, [sp, #{}]", busy_cells_size);
        for (unsigned index = 0; index < value_registers; ++index) {
            set(fmt::format("r{}", index), near_edge());
        }
        line("mov r6, #0; mov r7, #0; mov r8, #0; vmov.f64 d0, #1.0; vmov.f64 d1, #0.5; cmp r0, r1");
    }

    void write_exit() {
        line("mrs r12, apsr; add r11, #{}; stm r11!, {{r0-r8, r12}}", results_offset);
        line("vstr d0, [r11]; ldm sp, {{r0-r3}}; add r11, #8; stm r11, {{r0-r3}}");
        line("add sp, #{}; pop {{r4-r11, pc}}", frame_size);
    }

    std::string write_body() {
        const std::string top = new_label();
        place(top);
        for (u64 count = random_.below(6); count > 0; --count) {
            one_in(3) ? compound_statement() : simple_statement();
        }
        return top;
    }

    void count_down() {
        set("r6", trips_);
        const std::string top = write_body();
        line("subs r6, #1; b{} {}", pick(std::array{"ne", "ne", "gt", "hi", "pl", "hs"}), top);
    }

    void count_to_limit() {
        const bool up = one_in(2);
        const u32 stride = pick(std::array<u32, 5>{1, 1, 3, 4, 0x1000});
        const u32 start = near_edge();
        const u32 limit = up ? start + stride * trips_ : start - stride * trips_;
        set("r6", start);
        set("r8", limit);
        const std::string top = write_body();
        // An ordered test can be jumped over only if the limit is within a stride of a wrap.
        const bool can_order = (limit + stride) % bit(31) > 2 * stride &&
                               (up ? start < limit : start > limit) &&
                               test_bit(start, 31) == test_bit(limit, 31);
        const auto tests =
            up ? std::array{"ne", "lt", "le", "lo", "ls"} : std::array{"ne", "gt", "ge", "hi", "hs"};
        line("{} r6, #{}; cmp r6, r8; b{} {}", up ? "add" : "sub", stride, can_order ? pick(tests) : "ne",
             top);
    }

    void count_narrowly() {
        const bool is_signed = one_in(2);
        const u32 start = near_edge();
        set("r6", start);
        set("r8", is_signed ? sign_extend(start + trips_, 16) : bits(start + trips_, 15, 0));
        const std::string top = write_body();
        line("add r6, #1; {} r6, r6; cmp r6, r8; bne {}", is_signed ? "sxth" : "uxth", top);
    }

    void count_on_stack() {
        const u32 start = near_edge();
        const std::string test = new_label();
        set("r6", start);
        set("r8", start + trips_);
        line("str r6, [sp, #{}]; str r8, [sp, #{}]; b {}", frame_counter, frame_counter + 4, test);
        const std::string top = write_body();
        line("ldr r6, [sp, #{0}]; adds r6, #1; str r6, [sp, #{0}]", frame_counter);
        place(test);
        line("ldr r6, [sp, #{}]; ldr r7, [sp, #{}]; cmp r6, r7; bne {}", frame_counter, frame_counter + 4,
             top);
    }

    /// Emits a 64-bit count whose low half wraps during the loop.
    void count_in_64_bits() {
        const u32 start = -static_cast<u32>(1 + random_.below(trips_));
        set("r6", start);
        set("r8", start + trips_);
        const std::string top = write_body();
        line("adds r6, #1; adc r7, r7, #0");
        if (one_in(2)) {
            line("cmp r7, #1; it eq; cmpeq r6, r8; bne {}", top);
        } else {
            line("cmp r6, r8; sbcs r12, r7, #1; blo {}", top);
        }
    }

    void count_with_test_on_top() {
        const std::string test = new_label();
        const std::string done = new_label();
        set("r6", trips_);
        place(test);
        if (thumb_) {
            const std::string go_on = new_label();
            line("cbnz r6, {}; b {}", go_on, done);
            place(go_on);
        } else {
            line("cmp r6, #0; beq {}", done);
        }
        write_body();
        line("sub r6, #1; b {}", test);
        place(done);
    }

    void simple_statement() {
        constexpr std::array<Statement, 12> statements = {
            &LoopWriter::count,      &LoopWriter::count,        &LoopWriter::count,
            &LoopWriter::combine,    &LoopWriter::copy,         &LoopWriter::count_narrow_value,
            &LoopWriter::count_cell, &LoopWriter::count_cell,   &LoopWriter::touch_cell,
            &LoopWriter::touch_cell, &LoopWriter::move_several, &LoopWriter::misbehave};
        std::invoke(pick(statements), this);
    }

    void compound_statement() {
        constexpr std::array<Statement, 8> statements = {&LoopWriter::branch_around,
                                                         &LoopWriter::branch_around,
                                                         &LoopWriter::branch_around,
                                                         &LoopWriter::execute_conditionally,
                                                         &LoopWriter::execute_conditionally,
                                                         &LoopWriter::call,
                                                         &LoopWriter::call,
                                                         &LoopWriter::inner_loop};
        std::invoke(pick(statements), this);
    }

    void count() {
        const char* const operation = pick(std::array{"add", "adds", "sub", "subs"});
        const std::string target = value();
        line("{} {}, #{}", operation, target, step());
    }

    void combine() {
        const char* const operation = pick(std::array{"add", "adds", "sub", "subs", "rsb"});
        const std::string target = value();
        const std::string left = one_in(2) ? target : value();
        const std::string right = one_in(3) ? pick(std::array{"r6", "r8"}) : value();
        line("{} {}, {}, {}, lsl #{}", operation, target, left, right, pick(std::array{0, 0, 0, 2, 24}));
    }

    void copy() {
        const char* const operation = pick(std::array{"mov", "movs", "mvn", "uxtb", "uxth", "sxtb", "sxth"});
        const std::string target = value();
        line("{} {}, {}", operation, target, one_in(3) ? "r6" : value());
    }

    void count_narrow_value() {
        const std::string target = value();
        const char* const operation = pick(std::array{"add", "sub"});
        line("{0} {1}, #1; {2} {1}, {1}", operation, target,
             pick(std::array{"uxtb", "uxth", "sxtb", "sxth"}));
    }

    struct Width {
        const char* load;
        const char* store;
        unsigned bytes;
    };
    Width width() {
        return pick(std::array<Width, 8>{{{"ldr", "str", 4},
                                          {"ldr", "str", 4},
                                          {"ldr", "str", 4},
                                          {"ldr", "str", 1},
                                          {"ldrh", "strh", 2},
                                          {"ldrsh", "strh", 2},
                                          {"ldrb", "strb", 1},
                                          {"ldrsb", "strb", 1}}});
    }

    void count_cell() {
        const Width access = width();
        const std::string address = cell(access.bytes);
        const std::string through = one_in(2) ? "r12" : value();
        const char* const operation = pick(std::array{"add", "sub"});
        line("{0} {1}, {2}; {3} {1}, #{4}; {5} {1}, {2}", access.load, through, address, operation, step(),
             access.store);
    }

    void touch_cell() {
        const Width access = width();
        const std::string address = cell(access.bytes);
        const bool load = one_in(2);
        line("{} {}, {}", load ? access.load : access.store, !load && one_in(3) ? "r6" : value(), address);
    }

    void move_several() {
        constexpr std::array forms = {
            "push {r0, r1}; pop {r0, r1}",
            "push {r0, r1}; pop {r1, r2}",
            "strd r0, r1, [r9]",
            "ldm r11, {r2, r3}; add r2, #1; sub r3, #2; stm r11, {r2, r3}",
            "ldrd r2, r3, [r11]; adds r2, #1; adc r3, r3, #0; strd r2, r3, [r11]",
            "str r0, [r9], #4; ldr r1, [r9, #-4]!",
            "mov r12, r0; mov r0, r1; mov r1, r12",
            "mov r2, r1; mov r1, r0; add r0, #1",
        };
        line("{}", pick(forms));
    }

    /// Emits a statement that has no affine description, or no fixed address.
    void misbehave() {
        constexpr std::array forms = {
            "eor r0, r1, r2",
            "mul r1, r0, r2",
            "lsr r2, r0, #9",
            "and r1, r6, #0x400",
            "adds r0, #1; adc r1, r1, #0",
            "subs r2, #1; sbc r3, r3, #0",
            "mrs r2, apsr",
            "vadd.f64 d0, d0, d1",
            "vmul.f64 d2, d1, d1",
            "vmov s1, r0",
            "vstr d0, [r9]",
            "and r12, r0, #12; str r1, [r11, r12]",
            "ubfx r12, r6, #8, #4; ldrb r1, [r11, r12]",
        };
        line("{}", pick(forms));
    }

    /// Sets the flags, or leaves those of an earlier statement or trip.
    void test() {
        const std::string left = one_in(4) ? "r6" : value();
        switch (random_.below(7)) {
        case 0:
            line("cmp {}, {}", left, value());
            break;
        case 1:
            line("cmp {}, #{}", left, pick(edges));
            break;
        case 2:
            line("cmn {}, #{}", left, step());
            break;
        case 3:
            line("tst {}, #{}", left, pick(std::array{1U, 0xffU, 0x400U, 0x80000000U}));
            break;
        case 4:
            count();
            break;
        case 5:
            set("r12", near_edge());
            line("cmp {}, r12", left);
            break;
        default:
            break;
        }
    }

    void branch_around() {
        const std::string after = new_label();
        test();
        line("b{} {}", pick(conditions), after);
        simple_statement();
        place(after);
    }

    void execute_conditionally() {
        test();
        const char* const condition = pick(conditions);
        const std::string target = value();
        line("it {}", condition);
        if (one_in(3)) {
            const char* const operation = pick(std::array{"ldr", "str"});
            line("{}{} {}, {}", operation, condition, target, cell(4));
        } else {
            const char* const operation = pick(std::array{"add", "sub", "mov", "cmp"});
            line("{}{} {}, #{}", operation, condition, target, step());
        }
    }

    void call() {
        const std::string leaf = new_label();
        line("bl {}", leaf);
        std::swap(text_, leaves_);
        place(leaf);
        if (one_in(2)) {
            simple_statement();
            line("bx lr");
        } else {
            // The frame's cells would now be the saved registers.
            line("push {{r4, lr}}");
            count();
            line("pop {{r4, pc}}");
        }
        std::swap(text_, leaves_);
    }

    void inner_loop() {
        const std::string top = new_label();
        line("mov r10, #{}", pick(std::array{1, 2, 3, 5}));
        place(top);
        simple_statement();
        line("subs r10, #1; bne {}", top);
    }

    std::string name_;
    Random random_;
    bool thumb_;
    u32 trips_;
    unsigned labels_ = 0;
    std::string text_;
    std::string leaves_;
};

}  // namespace

std::string random_loop(std::string_view name, u64 seed, unsigned most_trips) {
    return LoopWriter(name, seed, most_trips).write();
}

}  // namespace pmusim::test
