// This file has the calls on user and group ids. A guest has the ids of the user who runs pmusim, and cannot
// change them.

#include <array>
#include <vector>

#include <linux/capability.h>
#include <unistd.h>

#include "process/calls/call_rows.hpp"

namespace pmusim::process::calls {
namespace {

using OwnId = u32 (*)();

/// Handles setuid and its relatives, which succeed only if none of their `Count` arguments changes an id.
template <OwnId Own, unsigned Count>
Result set_same_ids(Call& call) {
    constexpr u32 unchanged = ~u32{0};
    for (unsigned index = 0; index < Count; ++index) {
        const auto id = static_cast<u32>(call[index]);
        require(id == Own() || id == unchanged, EPERM);
    }
    return 0;
}

/// Stores the real, the effective and the saved id. The saved id is the effective one.
template <OwnId Real, OwnId Effective>
Result store_ids(Call& call) {
    for (unsigned index = 0; index < 3; ++index) {
        call.writer().integer(sizeof(u32), index == 0 ? Real() : Effective()).store(call[index]);
    }
    return 0;
}

Result getuid(Call&) {
    return ::getuid();
}

Result geteuid(Call&) {
    return ::geteuid();
}

Result getgid(Call&) {
    return ::getgid();
}

Result getegid(Call&) {
    return ::getegid();
}

Result getgroups(Call& call) {
    std::vector<gid_t> groups(host_result(::getgroups(0, nullptr)));
    host_result(::getgroups(static_cast<int>(groups.size()), groups.data()));
    if (call[0] != 0) {
        require(call.integer(0) >= static_cast<int>(groups.size()), EINVAL);
        StructWriter list = call.writer();
        for (const gid_t group : groups) {
            list.integer(sizeof(u32), group);
        }
        list.store(call[1]);
    }
    return groups.size();
}

Result personality(Call& call) {
    const u32 old = call.process().personality;
    if (call.integer(0) != -1) {
        call.process().personality = call.integer(0);
    }
    return old;
}

/// Handles setfsuid and setfsgid, which return the old id whether or not they may change it.
template <OwnId Own>
Result keep_id(Call& /*call*/) {
    return Own();
}

Result capget(Call& call) {
    StructReader header = call.reader(0);
    const u64 version = header.integer(sizeof(u32));
    const bool is_narrow = version == _LINUX_CAPABILITY_VERSION_1;
    if (!is_narrow && version != _LINUX_CAPABILITY_VERSION_2 && version != _LINUX_CAPABILITY_VERSION_3) {
        call.writer().integer(sizeof(u32), _LINUX_CAPABILITY_VERSION_3).store(call[0]);
        require(call[1] == 0, EINVAL);
    }
    if (call[1] == 0) {
        return 0;
    }
    const i64 id = header.signed_integer(sizeof(i32));
    require(id >= 0, EINVAL);
    require(id == 0 || find_any_process(call.globals, id) != nullptr, ESRCH);
    // The sets are the effective, the permitted and the inheritable one, and then their upper halves.
    constexpr u64 sets_size = 3 * sizeof(u32);
    call.writer()
        .integer(sizeof(u32), capabilities())
        .integer(sizeof(u32), capabilities())
        .pad_to(is_narrow ? sets_size : 2 * sets_size)
        .store(call[1]);
    return 0;
}

constexpr auto rows = std::to_array<SystemCall>({
    {"capget", capget},
    {"getegid", getegid},
    {"getegid32", getegid},
    {"geteuid", geteuid},
    {"geteuid32", geteuid},
    {"getgid", getgid},
    {"getgid32", getgid},
    {"getgroups", getgroups},
    {"getgroups32", getgroups},
    {"getresgid", store_ids<::getgid, ::getegid>},
    {"getresgid32", store_ids<::getgid, ::getegid>},
    {"getresuid", store_ids<::getuid, ::geteuid>},
    {"getresuid32", store_ids<::getuid, ::geteuid>},
    {"getuid", getuid},
    {"getuid32", getuid},
    {"personality", personality},
    {"setfsgid", keep_id<::getegid>},
    {"setfsgid32", keep_id<::getegid>},
    {"setfsuid", keep_id<::geteuid>},
    {"setfsuid32", keep_id<::geteuid>},
    {"setgid", set_same_ids<::getegid, 1>},
    {"setgid32", set_same_ids<::getegid, 1>},
    {"setregid", set_same_ids<::getegid, 2>},
    {"setregid32", set_same_ids<::getegid, 2>},
    {"setresgid", set_same_ids<::getegid, 3>},
    {"setresgid32", set_same_ids<::getegid, 3>},
    {"setresuid", set_same_ids<::geteuid, 3>},
    {"setresuid32", set_same_ids<::geteuid, 3>},
    {"setreuid", set_same_ids<::geteuid, 2>},
    {"setreuid32", set_same_ids<::geteuid, 2>},
    {"setuid", set_same_ids<::geteuid, 1>},
    {"setuid32", set_same_ids<::geteuid, 1>},
});

}  // namespace

CallRows credential_calls() {
    return {rows};
}

}  // namespace pmusim::process::calls
