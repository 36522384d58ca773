#include "base/device_log.hpp"

#include "base/systemc.hpp"

namespace pmusim {

void DeviceLog::write_text(LogLevel level, std::string_view text) const {
    write_log_line(subsystem, level, systemc_now(), cpu, "{}: {}", device, text);
}

}  // namespace pmusim
