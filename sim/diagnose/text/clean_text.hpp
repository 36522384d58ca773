#pragma once

#include <string>
#include <string_view>

namespace pmusim::diagnose {

/// Undoes what terminals, mail programs, web pages and editors do to pasted output. The result is UTF-8 with
/// no control characters but tabs and line feeds. It has no blank lines, quoting, time stamps or runs of
/// spaces, and is empty if the bytes are not text.
std::string clean_text(std::string_view bytes);

}  // namespace pmusim::diagnose
