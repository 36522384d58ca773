// A guest is the user who runs it, and can become nobody else.

#include <array>
#include <vector>

#include <unistd.h>

#include "process/calls/host_calls.hpp"

namespace pmusim::process::calls {
namespace {

using OwnId = u32 (*)();

template <OwnId Own, unsigned Count>
Result keep_ids(Call& call) {
    constexpr u32 unchanged = ~u32{0};
    for (unsigned index = 0; index < Count; ++index) {
        const auto id = static_cast<u32>(call[index]);
        require(id == Own() || id == unchanged, EPERM);
    }
    return 0;
}

/// The real, the effective and the saved one.
template <OwnId Real, OwnId Effective>
Result store_ids(Call& call) {
    for (unsigned index = 0; index < 3; ++index) {
        call.writer().integer(sizeof(u32), index == 0 ? Real() : Effective()).store(call[index]);
    }
    return 0;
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

/// Addresses are never randomised, so programs that ask for that have their way.
Result personality(Call& /*call*/) {
    constexpr u64 addr_no_randomize = 0x40000;
    return addr_no_randomize;
}

constexpr auto rows = std::to_array<SystemCall>({
    {"getgroups", getgroups},
    {"getgroups32", getgroups},
    {"getresgid", store_ids<::getgid, ::getegid>},
    {"getresgid32", store_ids<::getgid, ::getegid>},
    {"getresuid", store_ids<::getuid, ::geteuid>},
    {"getresuid32", store_ids<::getuid, ::geteuid>},
    {"setgid", keep_ids<::getegid, 1>},
    {"setgid32", keep_ids<::getegid, 1>},
    {"setregid", keep_ids<::getegid, 2>},
    {"setregid32", keep_ids<::getegid, 2>},
    {"setresgid", keep_ids<::getegid, 3>},
    {"setresgid32", keep_ids<::getegid, 3>},
    {"setresuid", keep_ids<::geteuid, 3>},
    {"setresuid32", keep_ids<::geteuid, 3>},
    {"setreuid", keep_ids<::geteuid, 2>},
    {"setreuid32", keep_ids<::geteuid, 2>},
    {"setuid", keep_ids<::geteuid, 1>},
    {"setuid32", keep_ids<::geteuid, 1>},
    {"personality", personality},
});

}  // namespace

std::span<const SystemCall> identity_calls() {
    return rows;
}

}  // namespace pmusim::process::calls
