#pragma once

#include "sim/config/settings.hpp"

namespace pmusim {

/// A released version of pmusim, as configs/versions/ describes it.
class EarlierVersion {
public:
    static std::vector<EarlierVersion> all();

    /// With that version's built-in values in place of today's.
    Settings view_of(const Settings& settings) const;

private:
    explicit EarlierVersion(const std::string& name);

    Settings differences_;
    std::vector<std::string> lacked_;
};

}  // namespace pmusim
