#include "sim/config/generic_events.hpp"

#include "sim/config/built_in_files.hpp"
#include "sim/config/settings_file.hpp"

namespace pmusim {
namespace {

std::map<GenericEvent, EventPromise> read_promises() {
    const std::string path = "configs/generic_events.toml";
    Settings settings = parse_settings(built_in_files().at(path), path);
    std::map<GenericEvent, EventPromise> promises;
    for (const std::string& name : settings.children("")) {
        EventPromise& promise = promises[find_generic_event(name).value()];
        promise.says = settings.text(name + ".says");
        const std::string key = name + ".counts";
        for (const std::string& event :
             settings.has(key) ? settings.texts(key) : std::vector<std::string>{}) {
            promise.counts |= set_of(static_cast<Event>(settings.index_among(key, event, event_names)));
        }
    }
    settings.reject_unread();
    return promises;
}

}  // namespace

const std::map<GenericEvent, EventPromise>& generic_event_promises() {
    static const std::map<GenericEvent, EventPromise> promises = read_promises();
    return promises;
}

}  // namespace pmusim
