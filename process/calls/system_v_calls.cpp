// This file has what the System V calls share, and the multiplexer by which MIPS o32 reaches them.

#include "process/calls/system_v_calls.hpp"

#include <array>

#include <unistd.h>

#include "process/calls/call_rows.hpp"

namespace pmusim::process::calls {
namespace {

enum class IpcOperation : u16 {
    semop = 1,
    semget,
    semctl,
    semtimedop,
    msgsnd = 11,
    msgrcv,
    msgget,
    msgctl,
    shmat = 21,
    shmdt,
    shmget,
    shmctl,
};

/// Models Linux's `ksys_ipc`.
Result ipc(Call& call) {
    const auto [operation, first, second, third, pointer, fifth] = call.arguments;
    const u64 version = operation >> 16;
    const auto make = [&](CallHandler handler, CallArguments arguments) {
        call.arguments = arguments;
        return handler(call);
    };
    StructReader indirect(call.memory, pointer);
    switch (static_cast<IpcOperation>(operation)) {
    case IpcOperation::semop:
        return make(semop, {first, pointer, second});
    case IpcOperation::semget:
        return make(semget, {first, second, third});
    case IpcOperation::semctl:
        require(pointer != 0, EINVAL);
        return make(semctl, {first, second, third, indirect.word()});
    case IpcOperation::semtimedop:
        return make(semtimedop, {first, pointer, second, fifth});
    case IpcOperation::msgsnd:
        return make(msgsnd, {first, pointer, second, third});
    case IpcOperation::msgrcv:
        require(version != 0 || pointer != 0, EINVAL);
        return version != 0 ? make(msgrcv, {first, pointer, second, fifth, third})
                            : make(msgrcv, {first, indirect.word(), second, indirect.word(), third});
    case IpcOperation::msgget:
        return make(msgget, {first, second});
    case IpcOperation::msgctl:
        return make(msgctl, {first, second, pointer});
    case IpcOperation::shmat:
        require(version != 1, EINVAL);
        call.writer().word(*make(shmat, {first, pointer, second})).store(third);
        return 0;
    case IpcOperation::shmdt:
        return make(shmdt, {pointer});
    case IpcOperation::shmget:
        return make(shmget, {first, second, third});
    case IpcOperation::shmctl:
        return make(shmctl, {first, second, pointer});
    }
    throw SystemCallError(ENOSYS);
}

constexpr auto rows = std::to_array<SystemCall>({
    {"ipc", ipc},
    {"msgctl", msgctl},
    {"msgget", msgget},
    {"msgrcv", msgrcv},
    {"msgsnd", msgsnd},
    {"semctl", semctl},
    {"semget", semget},
    {"semop", semop},
    {"semtimedop", semtimedop},
    {"semtimedop_time64", semtimedop, TimeWidth::wide},
    {"shmat", shmat},
    {"shmctl", shmctl},
    {"shmdt", shmdt},
    {"shmget", shmget},
});

}  // namespace

u64 begin_system_v_call(Call& call) {
    call.cpu.run(Routine::file_io);
    return (realtime_at_boot + call.cpu.clock()) / nanoseconds_per_second;
}

SystemV& system_v(const Call& call) {
    if (!call.globals.system_v) {
        call.globals.system_v = std::make_shared<SystemV>();
    }
    return *call.globals.system_v;
}

void check_rights(const IpcObject& object, u32 rights) {
    require((rights & ~object.mode) == 0 || is_privileged(), EACCES);
}

int control_command(const Call& call, unsigned index) {
    constexpr int ipc_64 = 0x100;
    require(call.integer(0) >= 0 && call.integer(index) >= 0, EINVAL);
    return call.integer(index) & ~ipc_64;
}

StructWriter describe_permissions(Call& call, const IpcObject& object) {
    StructWriter writer = call.writer();
    for (const u32 value :
         {static_cast<u32>(object.key), object.uid, object.gid, geteuid(), getegid(), object.mode}) {
        writer.integer(sizeof(u32), value);
    }
    writer.integer(sizeof(u16), object.id / IpcTable<IpcObject>::index_count).word(0).word(0);
    return writer;
}

void set_permissions(Call& call, IpcObject& object, u64 address, u64 now) {
    StructReader reader(call.memory, address);
    std::array<u32, 6> members{};
    for (u32& member : members) {
        member = reader.integer(sizeof(u32));
    }
    const auto [key, uid, gid, creator_uid, creator_gid, mode] = members;
    require(uid != ~u32{0} && gid != ~u32{0}, EINVAL);
    object.uid = uid;
    object.gid = gid;
    object.mode = (object.mode & ~ACCESSPERMS) | (mode & ACCESSPERMS);
    object.changed_at = now;
}

void write_split_time(StructWriter& writer, u64 seconds) {
    if (writer.model().word_size == sizeof(u64)) {
        writer.word(seconds);
    } else if (writer.model().byte_order == std::endian::little) {
        writer.word(seconds).word(seconds >> 32);
    } else {
        writer.word(seconds >> 32).word(seconds);
    }
}

bool has_times_apart(const Call& call) {
    return call.word_size() == sizeof(u32) && call.conventions().irix_file_structures;
}

CallRows system_v_calls() {
    return {rows};
}

}  // namespace pmusim::process::calls
