// gdb's remote protocol, for each kind of register set. Each line is sent as a packet, and then as it is.

#include <csignal>
#include <sstream>

#include "sim/debug/session.hpp"
#include "sim/debug/signals.hpp"
#include "tests/fuzz/sandbox.hpp"
#include "tests/sim/debug/plain_target.hpp"

using namespace pmusim;
using namespace pmusim::debug;

namespace {

void converse(const RegisterSet& registers, const std::string& lines) {
    const Stop trap{1, to_gdb_signal(SIGTRAP)};
    test::PlainTarget target(registers);
    Session session(target, [](const std::string& command) { return command; }, trap);
    std::istringstream stream(lines);
    for (std::string line; std::getline(stream, line);) {
        for (const std::string& bytes : {framed(line), line}) {
            session.receive(bytes);
            if (session.state() == Session::State::detached || session.state() == Session::State::killed) {
                return;
            }
            if (session.state() != Session::State::stopped) {
                session.report_stop(trap);
            }
            session.take_output();
        }
    }
}

}  // namespace

int LLVMFuzzerTestOneInput(const u8* data, std::size_t size) {
    static const std::array register_sets = {arm32_registers(), arm64_registers(),
                                             mips_registers(32, std::endian::big, true),
                                             mips_registers(64, std::endian::little, false)};
    for (const RegisterSet& registers : register_sets) {
        converse(registers, {reinterpret_cast<const char*>(data), size});
    }
    return 0;
}
