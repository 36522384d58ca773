#pragma once

#include <map>

#include "sim/config/event_names.hpp"

namespace pmusim {

/// A row of configs/generic_events.toml, which explains the fields.
struct EventPromise {
    std::string says;
    EventSet counts = 0;
};

const std::map<GenericEvent, EventPromise>& generic_event_promises();

}  // namespace pmusim
