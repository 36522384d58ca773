#pragma once

#include <deque>
#include <vector>

#include "base/line_ports.hpp"
#include "base/register_socket.hpp"
#include "interrupts/mailbox_registers.hpp"

namespace pmusim {

/// Models the mailboxes by which Octeon cores interrupt each other. A core's line is high while any bit of
/// its mailbox is set.
class Mailbox final : public sc_core::sc_module {
public:
    Mailbox(const sc_core::sc_module_name& name, unsigned cpus)
        : sc_module(name),
          table_({Subsystem::irq, basename()}, mailbox::window_size, add_boxes(cpus),
                 {.after_write = [this] { update_irqs(); }}) {}

    RegisterSocket& socket() { return socket_; }
    sc_core::sc_out<bool>& irq(unsigned cpu) { return boxes_.at(cpu).irq.port(); }

private:
    struct Box {
        explicit Box(const char* name) : irq(name) {}

        OutputLine irq;
        u32 messages = 0;
    };

    std::vector<Register> add_boxes(unsigned cpus) {
        std::vector<Register> rows;
        for (unsigned cpu = 0; cpu < cpus; ++cpu) {
            Box& box = boxes_.emplace_back(sc_core::sc_gen_unique_name("irq"));
            const auto read = [&box](const auto&) { return box.messages; };
            // clang-format off
            rows.insert(rows.end(), {
                {.name = fmt::format("MBOX_SET{}", cpu), .offset = mailbox::MBOX_SET(cpu), .read = read,
                 .write = [&box](const auto& access) { box.messages |= access.value; }},
                {.name = fmt::format("MBOX_CLR{}", cpu), .offset = mailbox::MBOX_CLR(cpu), .read = read,
                 .write = [&box](const auto& access) { box.messages &= ~access.value; }},
            });
            // clang-format on
        }
        return rows;
    }

    void update_irqs() {
        for (Box& box : boxes_) {
            box.irq.drive(box.messages != 0);
        }
    }

    std::deque<Box> boxes_;
    RegisterTable table_;
    RegisterSocket socket_{"socket", table_};
};

}  // namespace pmusim
