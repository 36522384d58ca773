#pragma once

#include <nlohmann/json.hpp>

namespace pmusim {

/// Returns the value as one line, with no newline. Bytes that are not UTF-8, as in some of a guest's names,
/// are replaced.
inline std::string json_line(const nlohmann::ordered_json& value) {
    constexpr int no_indent = -1;
    return value.dump(no_indent, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace pmusim
