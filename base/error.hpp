#pragma once

#include <stdexcept>
#include <utility>

#include <fmt/format.h>

namespace pmusim {

/// This is thrown when pmusim refuses a request or cannot go on. The text is for the user: it names the cause
/// and, where there is one, the remedy.
class Error : public std::runtime_error {
public:
    template <typename... Arguments>
    explicit Error(fmt::format_string<Arguments...> format, Arguments&&... arguments)
        : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

}  // namespace pmusim
