#pragma once

#include <nlohmann/json.hpp>

namespace pmusim {

/// The value as one line, without its end. Bytes that are not UTF-8, as a guest's names may be, are replaced.
inline std::string json_line(const nlohmann::ordered_json& value) {
    constexpr int no_indent = -1;
    return value.dump(no_indent, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace pmusim
