#include "kernel/process/arm32/arm32_abi.hpp"

#include <algorithm>

#include <fcntl.h>

#include "base/error.hpp"
#include "cores/isa/arm32/arm32.hpp"
#include "cores/isa/arm32/state.hpp"
#include "kernel/process/arm32/signal_frame.hpp"
#include "kernel/process/arm32/system_calls.hpp"

namespace pmusim::process {
namespace {

namespace hwcap {

constexpr u64 half = bit(1);
constexpr u64 thumb = bit(2);
constexpr u64 fast_mult = bit(4);
constexpr u64 vfp = bit(6);
constexpr u64 edsp = bit(7);
constexpr u64 neon = bit(12);
constexpr u64 vfpv3 = bit(13);
constexpr u64 tls = bit(15);
constexpr u64 vfpd32 = bit(19);

constexpr u64 armv7 = half | thumb | fast_mult | edsp | tls | vfp | vfpv3 | vfpd32;

}  // namespace hwcap

constexpr Slot call_number_register = 7;

struct OpenFlag {
    u64 guest;
    int host;
};

/// O_LARGEFILE has no row: a 64-bit host implies it.
constexpr auto open_flags = std::to_array<OpenFlag>({
    {01, O_WRONLY},
    {02, O_RDWR},
    {0100, O_CREAT},
    {0200, O_EXCL},
    {0400, O_NOCTTY},
    {01000, O_TRUNC},
    {02000, O_APPEND},
    {04000, O_NONBLOCK},
    {010000, O_DSYNC},
    {020000, O_ASYNC},
    {040000, O_DIRECTORY},
    {0100000, O_NOFOLLOW},
    {0200000, O_DIRECT},
    {01000000, O_NOATIME},
    {02000000, O_CLOEXEC},
    {04000000, O_SYNC & ~O_DSYNC},
    {010000000, O_PATH},
    {020000000, O_TMPFILE & ~O_DIRECTORY},
});

class Arm32Abi final : public Abi {
public:
    explicit Arm32Abi(bool has_neon) : has_neon_(has_neon) {}

    const InstructionSet& instruction_set() const override { return instruction_set_; }
    DataModel data_model() const override { return {sizeof(u32), std::endian::little}; }
    MemoryLayout layout() const override {
        return {.lowest_address = 0x1000,
                .movable_program = 0x400000,
                .mapping_ceiling = arm32_port::return_page,
                .user_end = 0xbf000000};
    }
    std::string_view machine_name() const override { return "armv7l"; }
    std::string_view platform_name() const override { return "v7l"; }
    u64 hardware_capabilities() const override { return hwcap::armv7 | (has_neon_ ? hwcap::neon : 0); }

    void check_program(const ElfFile& program) const override {
        if (EF_ARM_EABI_VERSION(program.header().e_flags) == EF_ARM_EABI_UNKNOWN) {
            throw Error(
                "{} follows ARM's old ABI; build it for the EABI, with arm-linux-gnueabihf-gcc -static",
                program.path());
        }
    }

    Region kernel_code() const override { return arm32_port::signal_return_page(); }

    Registers initial_registers(u64 entry, u64 stack_top) const override {
        Registers registers;
        registers.slots[arm32::sp] = stack_top;
        registers.location = arm32::interworking_location(entry);
        return registers;
    }

    u64 stack_pointer(const Registers& registers) const override { return registers.slots[arm32::sp]; }
    u64 link_address(const Registers& registers) const override {
        return registers.slots[arm32::lr] & ~bit(0);
    }

    CallRequest read_request(const Registers& registers) const override {
        CallRequest request{.number = registers.slots[call_number_register]};
        std::copy_n(registers.slots.begin(), request.arguments.size(), request.arguments.begin());
        return request;
    }

    const SystemCall* find_call(u64 number) const override { return arm32_port::find_system_call(number); }
    void set_result(Registers& registers, u64 value) const override {
        registers.slots[0] = static_cast<u32>(value);
    }
    void set_error(Registers& registers, int error) const override { set_result(registers, -error); }

    Location call_location(const Registers& registers) const override {
        Location location = registers.location;
        location.pc -= (location.mode & arm32::mode::thumb) != 0 ? sizeof(u16) : sizeof(u32);
        return location;
    }

    int open_flags_to_host(u64 flags) const override {
        int host = 0;
        for (const OpenFlag& flag : open_flags) {
            host |= (flags & flag.guest) != 0 ? flag.host : 0;
        }
        return host;
    }

    u64 open_flags_to_guest(int flags) const override {
        u64 guest = 0;
        for (const OpenFlag& flag : open_flags) {
            guest |= (flags & flag.host) != 0 ? flag.guest : 0;
        }
        return guest;
    }

    /// A stat64.
    void write_file_status(StructWriter& writer, const struct stat& status) const override {
        constexpr u32 padding = 0;
        writer.integer(sizeof(u64), status.st_dev).word(padding).word(status.st_ino);
        writer.word(status.st_mode).word(status.st_nlink).word(status.st_uid).word(status.st_gid);
        writer.integer(sizeof(u64), status.st_rdev).word(padding);
        writer.integer(sizeof(i64), status.st_size)
            .word(status.st_blksize)
            .integer(sizeof(u64), status.st_blocks);
        for (const timespec& time : {status.st_atim, status.st_mtim, status.st_ctim}) {
            writer.word(time.tv_sec).word(time.tv_nsec);
        }
        writer.integer(sizeof(u64), status.st_ino);
    }

    void enter_handler(UserMemory& memory, Registers& registers,
                       const SignalDelivery& delivery) const override {
        arm32_port::push_signal_frame(memory, registers, delivery);
    }

private:
    Arm32 instruction_set_;
    bool has_neon_;
};

}  // namespace

std::unique_ptr<const Abi> make_arm32_abi(const std::vector<std::string>& features) {
    return std::make_unique<Arm32Abi>(std::ranges::find(features, "neon") != features.end());
}

}  // namespace pmusim::process
