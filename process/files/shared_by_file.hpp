#pragma once

#include <map>
#include <memory>

#include "process/files/file_id.hpp"

namespace pmusim::process {

/// Finds the one object that all users of a host's file share. The object lasts as long as it has a user.
template <typename Shared>
class SharedByFile {
public:
    /// Returns null if the file has no object.
    std::shared_ptr<Shared> find(FileId id) const {
        const auto found = objects_.find(id);
        return found != objects_.end() ? found->second.lock() : nullptr;
    }

    template <typename... Arguments>
    std::shared_ptr<Shared> find_or_make(FileId id, Arguments&&... arguments) {
        std::shared_ptr<Shared> object = find(id);
        if (!object) {
            // Purging only when the table has doubled keeps the cost of each addition constant.
            if (objects_.size() > 2 * size_after_purge_) {
                std::erase_if(objects_, [](const auto& entry) { return entry.second.expired(); });
                size_after_purge_ = objects_.size();
            }
            objects_[id] = object = std::make_shared<Shared>(std::forward<Arguments>(arguments)...);
        }
        return object;
    }

    /// Some of the returned pointers may have expired.
    const std::map<FileId, std::weak_ptr<Shared>>& all() const { return objects_; }

private:
    std::map<FileId, std::weak_ptr<Shared>> objects_;
    std::size_t size_after_purge_ = 0;
};

}  // namespace pmusim::process
