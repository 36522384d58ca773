#include "sim/boot/console.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/error.hpp"

namespace pmusim {
namespace {

constexpr char control_a = 1;
constexpr char control_c = 3;
constexpr char quit_key = 'x';

constexpr Picoseconds millisecond = picoseconds_per_second / 1000;
/// A machine that has been idle for this long is taken to be at its prompt.
constexpr Picoseconds quiet_time = 50 * millisecond;
/// A machine that stays busy still gets its next line, after as long as it took to start up, but at most
/// after this time.
constexpr Picoseconds longest_line_wait = 2000 * millisecond;

}  // namespace

bool Console::can_interrupt() const {
    return uart_.interrupts_on_input() && !uart_.has_received() &&
           (!uart_.input().empty() || !host_.has_ended());
}

void Console::flush() {
    const std::string text = uart_.take_output();
    if (!text.empty() &&
        (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)) {
        throw Error("cannot write the console to standard output: {}", std::strerror(errno));
    }
}

void Console::serve_input(Picoseconds now, Picoseconds idle_until) {
    note_activity(now, idle_until > now);
    const bool awaits_a_writer = can_interrupt() && uart_.input().empty();
    const HostInput::Milliseconds wait(
        awaits_a_writer ? std::min(idle_until - now, longest_host_wait) / millisecond : 0);
    if (host_.is_terminal()) {
        fetch(wait);
    }
    // The FIFO is filled as far as possible, so that the result does not depend on how the writer split up
    // the text.
    while (!host_.is_terminal() && uart_.listens() && uart_.input().size() < Uart::fifo_size) {
        const std::size_t before = uart_.input().size();
        fetch(before == 0 ? wait : HostInput::Milliseconds(0));
        if (uart_.input().size() == before) {
            break;
        }
    }
    feed_uart(now, idle_until);
}

void Console::take_keys() {
    if (host_.is_terminal()) {
        fetch({});
    }
}

void Console::fetch(HostInput::Milliseconds wait) {
    for (const char byte : host_.read(wait)) {
        host_.is_terminal() ? take_key(byte) : uart_.input().push_back(byte);
    }
}

// Ctrl-C goes to the guest if that has enabled the receive interrupt, as a kernel's driver does. Otherwise it
// ends the run.
void Console::take_key(char key) {
    const bool is_escaped = std::exchange(after_escape_, false);
    if (is_escaped ? key == quit_key : key == control_c && !uart_.interrupts_on_input()) {
        wants_to_quit_ = true;
    } else if (!is_escaped && key == control_a) {
        after_escape_ = true;
    } else {
        uart_.input().push_back(key);
    }
}

void Console::note_activity(Picoseconds now, bool is_idle) {
    const bool wants_input = uart_.interrupts_on_input();
    if (wants_input) {
        start_up_time_ = std::min(start_up_time_, now);
    } else {
        waiting_since_ = now;
    }
    if (!is_idle || !wants_input) {
        idle_since_ = now;
    }
}

// Input that is not live waits for a prompt. If it came sooner, it would be echoed in the middle of other
// output, or discarded by a program that is starting.
bool Console::is_ready_for_a_line(Picoseconds now, Picoseconds idle_until) const {
    const bool needs_no_prompt = host_.is_live() || !uart_.interrupts_on_input();
    return needs_no_prompt || idle_until == never || now - idle_since_ >= quiet_time ||
           now - waiting_since_ >= std::min(start_up_time_, longest_line_wait);
}

void Console::feed_uart(Picoseconds now, Picoseconds idle_until) {
    const std::deque<char>& input = uart_.input();
    if (input.empty() || !uart_.listens() || uart_.has_received() ||
        !(is_within_a_line_ || is_ready_for_a_line(now, idle_until))) {
        return;
    }
    const auto full = input.begin() + static_cast<std::ptrdiff_t>(std::min(input.size(), Uart::fifo_size));
    const auto line_end = std::find(input.begin(), full, '\n');
    is_within_a_line_ = line_end == full && uart_.interrupts_on_input();
    uart_.receive(line_end == full ? full - input.begin() : line_end - input.begin() + 1);
    idle_since_ = waiting_since_ = now;
}

}  // namespace pmusim
