#include "process/files/file_locks.hpp"

#include <limits>

#include "process/common/system_call_error.hpp"

namespace pmusim::process {

struct flock as_flock(const Lock& lock) {
    struct flock request{};
    request.l_type = static_cast<short>(lock.type);
    request.l_whence = SEEK_SET;
    request.l_start = static_cast<i64>(lock.extent.start);
    request.l_len = lock.extent.end == Lock::end_of_any_file ? 0 : static_cast<i64>(lock.extent.size());
    return request;
}

Lock lock_from(const struct flock& request, i64 origin) {
    constexpr i64 largest_offset = std::numeric_limits<i64>::max();
    require(request.l_start <= largest_offset - origin, EOVERFLOW);
    const i64 start = origin + request.l_start;
    require(start >= 0 && (request.l_len >= 0 || start + request.l_len >= 0), EINVAL);
    require(request.l_len <= 0 || request.l_len - 1 <= largest_offset - start, EOVERFLOW);
    require(request.l_type == F_RDLCK || request.l_type == F_WRLCK || request.l_type == F_UNLCK, EINVAL);
    const auto first = static_cast<u64>(start);
    if (request.l_len < 0) {
        return {request.l_type, {first + request.l_len, first}};
    }
    return {request.l_type, {first, request.l_len == 0 ? Lock::end_of_any_file : first + request.l_len}};
}

std::optional<LockConflict> LockedFile::guest_conflict(const Lock& lock, const LockOwner* asker) const {
    if (lock.type == F_UNLCK) {
        return std::nullopt;
    }
    for (LockOwner* holder : holders_) {
        if (holder == asker) {
            continue;
        }
        const std::optional<Extent> written = holder->write_locks_.first_in(lock.extent);
        const std::optional<Extent> read =
            lock.type == F_WRLCK ? holder->read_locks_.first_in(lock.extent) : std::nullopt;
        if (written && (!read || written->start < read->start)) {
            return LockConflict{{F_WRLCK, *written}, holder->pid(), holder};
        }
        if (read) {
            return LockConflict{{F_RDLCK, *read}, holder->pid(), holder};
        }
    }
    return std::nullopt;
}

std::optional<LockConflict> LockedFile::host_conflict(const Lock& lock) const {
    struct flock answer = as_flock(lock);
    if (!host_locks_ || host_result(fcntl(host_locks_->number(), F_OFD_GETLK, &answer)) != 0 ||
        answer.l_type == F_UNLCK) {
        return std::nullopt;
    }
    return LockConflict{lock_from(answer, 0), answer.l_pid};
}

void LockedFile::share_with_host(const HostFile& file) {
    if (host_locks_) {
        return;
    }
    // Guests may take both read locks and write locks, and each kind needs its access mode. If the file
    // cannot be opened for both, the first guest's descriptor is duplicated instead.
    const int both = S_ISREG(file.status().st_mode) ? open(file.host_path().c_str(), O_RDWR | O_CLOEXEC) : -1;
    host_locks_.emplace(both >= 0 ? both : host_result(fcntl(file.descriptor(), F_DUPFD_CLOEXEC, 0)));
}

int LockedFile::set_on_host(const Lock& lock) const {
    struct flock request = as_flock(lock);
    if (!host_locks_ || fcntl(host_locks_->number(), F_OFD_SETLK, &request) == 0) {
        return 0;
    }
    return errno == EAGAIN ? EAGAIN : ENOLCK;
}

void LockedFile::release_on_host(Extent extent) const {
    RangeSet unheld;
    unheld.add(extent);
    for (auto next = holders_.begin(); next != holders_.end() && !unheld.empty(); ++next) {
        for (const Extent& held : (*next)->read_locks_.overlapping(extent)) {
            unheld.remove(held);
        }
    }
    for (const Extent& part : unheld.parts_in(extent)) {
        set_on_host({F_UNLCK, part});
    }
}

int LockOwner::set(const Lock& lock) {
    if (const int error = lock.type == F_UNLCK ? 0 : file_->set_on_host(lock); error != 0) {
        return error;
    }
    RangeSet released;
    for (RangeSet* held : {&read_locks_, &write_locks_}) {
        for (const Extent& part : held->parts_in(lock.extent)) {
            released.add(part);
        }
        held->remove(lock.extent);
    }
    if (lock.type == F_UNLCK) {
        for (const Extent& part : released.parts_in(lock.extent)) {
            file_->release_on_host(part);
        }
    } else {
        (lock.type == F_WRLCK ? write_locks_ : read_locks_).add(lock.extent);
    }

    const bool is_holder = holds(F_RDLCK) || holds(F_WRLCK);
    if (is_holder && !place_) {
        place_ = file_->holders_.insert(file_->holders_.end(), this);
    } else if (!is_holder && place_) {
        file_->holders_.erase(*std::exchange(place_, std::nullopt));
    }
    if (!released.empty() && lock.type != F_WRLCK) {
        waiters.wake_all();
    }
    return 0;
}

}  // namespace pmusim::process
