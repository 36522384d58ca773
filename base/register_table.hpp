#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bits.hpp"
#include "base/device_log.hpp"
#include "base/system_registers.hpp"

namespace pmusim {

/// Memory-mapped registers are all one 32-bit word wide.
inline constexpr u32 register_bytes = 4;
inline constexpr u32 whole_register = ~u32{0};

/// Describes one access to a register's handler.
struct RegisterAccess {
    /// The initiator chooses among the copies of a banked register.
    unsigned initiator = 0;
    /// The index chooses among the elements of an array of registers.
    unsigned index = 0;
    /// A write sets the bits of `mask` to `value`, which is zero outside them. Both are zero in a read.
    u64 value = 0;
    u64 mask = 0;
    /// Only an access to a system register can have the user level.
    Level level = Level::kernel;

    constexpr u64 merged_into(u64 old) const { return (old & ~mask) | value; }
};

/// Declares a register, or an array of them. Decoding, the log and register dumps all work from this.
///
/// A read calls `read` if there is one, and otherwise returns `storage` or, failing that, `reset`. A write
/// goes to `storage` and then calls `write`.
struct Register {
    /// The name is the manual's. The log adds the index to the name of an array.
    std::string name;
    /// A memory-mapped register has an offset, and a system register has an ID.
    u32 offset = 0;
    SystemRegister id{};
    /// A memory-mapped array has this many consecutive words.
    unsigned count = 1;
    /// The log and dumps show this many bits of a system register.
    unsigned bits = 32;
    u64 reset = 0;
    /// A write leaves the other bits as they are.
    u64 writable = ~u64{0};
    /// If this is set, it points to `count` words, which must be constructed before the table.
    u32* storage = nullptr;
    /// A debugger may not read a register that has this set.
    bool read_has_side_effect = false;
    std::function<u64(const RegisterAccess&)> read;
    std::function<void(const RegisterAccess&)> write;

    /// User mode may access a system register only if the matching function exists and returns true.
    std::function<bool()> user_may_read;
    std::function<bool()> user_may_write;

    /// A dump runs no hooks. If `read` would be out of date without them, the dump calls this instead.
    std::function<u64()> peek;
    /// Dumps leave out a register that has no state of its own, such as an alias or a constant.
    bool hidden_from_dumps = false;
    /// Dumps show such a system register, but software can reach its state only through other registers.
    bool only_in_dumps = false;

    bool is_read_only() const { return !write && storage == nullptr; }
    bool is_write_only() const { return write && !read && storage == nullptr; }
    /// Returns what a read gives, without running the table's hooks.
    u64 value(const RegisterAccess& access) const;
};

/// Describes a load or a store of 1, 2 or 4 bytes, which is aligned to its size and lies within the device.
struct BusAccess {
    u32 offset = 0;
    unsigned bytes = register_bytes;
    unsigned initiator = 0;
    /// The log names this CPU. If it is empty, the log names the device's own CPU.
    std::optional<unsigned> cpu;
};

/// Holds a device's registers, decodes software's accesses to them, and logs each access at trace level.
///
/// A table is either memory-mapped, behind a RegisterSocket, or holds system registers. On the bus, a
/// reserved offset reads as zero, and a write to it or to a read-only register is ignored. An access to a
/// system register is refused if it is in the wrong direction or lacks the privilege.
class RegisterTable final : public SystemRegisters {
public:
    /// The hooks run around every access that reaches a register. Any of them may be empty.
    struct Hooks {
        /// Brings state that depends on time up to date.
        std::function<void()> before_access;
        /// Returns false if the device is to ignore a store to this offset, as a locked device does.
        std::function<bool(u32 offset)> accepts_write;
        /// These two derive the device's outputs from its state.
        std::function<void()> after_read;
        std::function<void()> after_write;
    };

    /// Makes a memory-mapped table with a window of `size` bytes. Both constructors reset all storage.
    RegisterTable(DeviceLog log, u32 size, std::vector<Register> registers, Hooks hooks = {});
    /// Makes a table of system registers.
    RegisterTable(DeviceLog log, std::vector<Register> registers, Hooks hooks = {});

    const DeviceLog& log() const { return log_; }
    const std::vector<Register>& registers() const { return registers_; }

    u32 size() const { return static_cast<u32>(row_of_word_.size()) * register_bytes; }
    u32 load(const BusAccess& access);
    void store(const BusAccess& access, u32 value);
    /// Reads the word that holds `offset`, and logs nothing. A debugger must ask can_peek() first.
    u32 read(u32 offset, unsigned initiator) const;
    /// Returns whether read() would leave the device exactly as it is.
    bool can_peek(u32 offset) const;

    /// An ID that the table lacks is refused without a line in the log, because another device may own it.
    std::optional<u64> read_register(SystemRegister id, Level level) override;
    bool write_register(SystemRegister id, u64 value, Level level) override;
    /// Throws if the table has no such register.
    const Register& at(SystemRegister id) const;

private:
    static constexpr u8 reserved = 0xff;

    const Register* find(u32 offset) const;
    const Register* find(SystemRegister id) const;
    u64 read_row(const Register& row, const RegisterAccess& access) const;
    /// The caller has run the `before_access` hook.
    void write_row(const Register& row, RegisterAccess access) const;
    void log_bus_access(std::string_view verb, const BusAccess& access, u32 value,
                        std::string_view note) const;

    DeviceLog log_;
    std::vector<Register> registers_;
    /// A memory-mapped table has an index into `registers_`, or `reserved`, for each word of its window.
    std::vector<u8> row_of_word_;
    /// A table of system registers keeps their IDs apart from the large rows, so that a search is quick.
    std::vector<SystemRegister> ids_;
    Hooks hooks_;
};

}  // namespace pmusim
