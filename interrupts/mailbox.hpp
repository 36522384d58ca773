#pragma once

#include <deque>

#include "base/line_ports.hpp"
#include "base/register_socket.hpp"
#include "interrupts/mailbox_registers.hpp"

namespace pmusim {

/// How Octeon cores interrupt each other. A core's line is high while any bit of its mailbox is set.
class Mailbox final : public sc_core::sc_module {
public:
    Mailbox(const sc_core::sc_module_name& name, unsigned cpus)
        : sc_module(name),
          table_(mailbox::window_size, add_boxes(cpus), {.after_write = [this] { update_irqs(); }}) {}

    RegisterSocket& socket() { return socket_; }
    sc_core::sc_out<bool>& irq(unsigned cpu) { return boxes_.at(cpu).irq.port(); }

private:
    struct Box {
        explicit Box(const char* name) : irq(name) {}

        OutputLine irq;
        u32 messages = 0;
    };

    std::vector<Register> add_boxes(unsigned cpus) {
        using Request = const RegisterAccess&;
        std::vector<Register> rows;
        for (unsigned cpu = 0; cpu < cpus; ++cpu) {
            Box& box = boxes_.emplace_back(sc_core::sc_gen_unique_name("irq"));
            const auto read = [&box](Request) { return box.messages; };
            // clang-format off
            rows.insert(rows.end(), {
                {.name = "MBOX_SET", .offset = mailbox::MBOX_SET(cpu), .read = read,
                 .write = [&box](Request request) { box.messages |= request.value; }},
                {.name = "MBOX_CLR", .offset = mailbox::MBOX_CLR(cpu), .read = read,
                 .write = [&box](Request request) { box.messages &= ~request.value; }},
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
