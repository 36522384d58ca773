#include "sim/config/version.hpp"

namespace pmusim {

std::string_view pmusim_version() {
    return PMUSIM_VERSION;
}

}  // namespace pmusim
