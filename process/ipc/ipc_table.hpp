#pragma once

#include <map>
#include <memory>

#include <sys/ipc.h>

#include "base/bits.hpp"
#include "process/common/system_call_error.hpp"

namespace pmusim::process {

/// Holds what every kind of System V object has, like Linux's `kern_ipc_perm`.
struct IpcObject {
    int id = 0;
    int key = IPC_PRIVATE;
    u32 mode = 0;
    u32 uid = 0;
    u32 gid = 0;
    /// Times are in seconds of the guest's calendar, and are 0 until the event has happened.
    u64 changed_at = 0;
    /// A call that was waiting on the object when it was removed fails with EIDRM.
    bool is_removed = false;
};

/// Finds the objects of one kind by id, by index and by key, like Linux's `ipc_ids`.
template <typename Object>
class IpcTable {
public:
    /// An id is an index below this number, plus a sequence number times this number.
    static constexpr int index_count = 32768;

    explicit IpcTable(u64 limit) : limit_(limit) {}

    /// The key is the index.
    const std::map<int, std::shared_ptr<Object>>& all() const { return objects_; }
    u64 limit() const { return limit_; }
    int highest_index() const { return objects_.empty() ? 0 : objects_.rbegin()->first; }

    /// Returns null if no object has the key.
    std::shared_ptr<Object> with_key(int key) const {
        const auto found = ids_.find(key);
        return found != ids_.end() ? with_id(found->second) : nullptr;
    }

    /// These two throw EINVAL if there is no such object.
    const std::shared_ptr<Object>& at_index(int id) const {
        const auto found = objects_.find(id % index_count);
        require(found != objects_.end(), EINVAL);
        return found->second;
    }

    const std::shared_ptr<Object>& with_id(int id) const {
        require(at_index(id)->id == id, EINVAL);
        return at_index(id);
    }

    /// Gives the object its id, and returns that. Throws ENOSPC at the limit.
    int add(const std::shared_ptr<Object>& object) {
        require(objects_.size() < limit_, ENOSPC);
        do {
            object->id = static_cast<int>(next_id_++ & low_mask(31));
        } while (!objects_.emplace(object->id % index_count, object).second);
        if (object->key != IPC_PRIVATE) {
            ids_[object->key] = object->id;
        }
        return object->id;
    }

    void make_private(Object& object) {
        ids_.erase(object.key);
        object.key = IPC_PRIVATE;
    }

    void remove(Object& object) {
        make_private(object);
        object.is_removed = true;
        objects_.erase(object.id % index_count);
    }

private:
    u64 limit_;
    std::map<int, std::shared_ptr<Object>> objects_;
    /// Maps a key to an id.
    std::map<int, int> ids_;
    u64 next_id_ = 0;
};

}  // namespace pmusim::process
