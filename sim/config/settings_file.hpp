#pragma once

#include "sim/config/settings.hpp"

namespace pmusim {

/// Parses TOML. Tables become dotted keys, and the tables of an array are numbered from 0.
Settings parse_settings(std::string_view toml, const std::string& origin);

/// Reads a multi-line string as one line, because its line breaks only keep the file readable.
std::string paragraph(Settings& settings, const std::string& key);

/// Parses the KEY=VALUE of --set. A value that is not valid TOML is taken as a string.
Settings parse_override(const std::string& assignment);

/// The settings of a file and of all the files that it extends. Built-in and user settings are kept separate
/// so that a user's file can override every built-in one.
struct Layers {
    Settings built_in;
    Settings user;
    /// The name of the built-in file that was chosen or that the user's files extend. It is empty if they
    /// extend none.
    std::string built_in_name;
};

/// Returns whether the name of a board, core, kernel or scenario is a path rather than a built-in name.
bool names_a_settings_file(const std::string& name);

/// `name` is a built-in name of that kind, or a path that ends in ".toml".
Layers load_layers(std::string_view kind, const std::string& name);
/// Loads the file that the setting `key` names. If there is no such file, the error points at `key`.
Layers load_layers_named_by(std::string_view kind, Settings& settings, const std::string& key);

}  // namespace pmusim
