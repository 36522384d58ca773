#pragma once

#include "sim/config/settings.hpp"

namespace pmusim {

/// Tables become dotted keys, and the tables of an array are numbered from 0.
Settings parse_settings(std::string_view toml, const std::string& origin);

/// KEY=VALUE, as --set takes it. A value that is not TOML is text.
Settings parse_override(const std::string& assignment);

/// A file with all that it extends. The two parts are apart so that a user's file can outrank every built-in
/// one.
struct Layers {
    Settings built_in;
    Settings user;
    /// Of the built-in file that was asked for, or that the user's files extend. Empty if there is none.
    std::string built_in_name;
};

/// Whether the name of a board, a kernel or the like is a path, and not that of a built-in one.
bool names_a_settings_file(const std::string& name);

/// `name` is a built-in name of that kind, or a path that ends in ".toml".
Layers load_layers(std::string_view kind, const std::string& name);
/// The name is the value of `key`, which takes the blame if there is no such file.
Layers load_layers_named_by(std::string_view kind, Settings& settings, const std::string& key);

}  // namespace pmusim
