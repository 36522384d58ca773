#pragma once

#include <functional>
#include <string>

#include "process/common/process_settings.hpp"

namespace pmusim::process {

/// Returns the part of a file in which Linux looks for its format. It is empty unless the file is a regular
/// one that can be read.
std::string start_of_program(const std::string& path);

/// If the command's file begins with "#!", changes the command to run the interpreter, which may be a script
/// in turn. `find_program` returns the host's path for an interpreter's name. Throws ENOEXEC if the line
/// names no interpreter, and ELOOP if scripts nest too deeply. Models Linux's `load_script`.
void follow_scripts(Command& command, const std::function<std::string(const std::string&)>& find_program);

}  // namespace pmusim::process
