#include "base/register_table.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"

namespace pmusim {
namespace {

void run(const std::function<void()>& hook) {
    if (hook) {
        hook();
    }
}

void reset_storage(const Register& row) {
    if (row.storage != nullptr) {
        std::fill_n(row.storage, row.count, static_cast<u32>(row.reset));
    }
}

unsigned index_in(const Register& row, u32 offset) {
    return (offset - row.offset) / register_bytes;
}

/// Returns the position within its word of the lowest bit that the access covers.
unsigned lane_shift(const BusAccess& access) {
    return 8 * (access.offset % register_bytes);
}

bool permits(const std::function<bool()>& user_may, Level level) {
    return level == Level::kernel || (user_may && user_may());
}

std::string hex(u64 value, unsigned width) {
    constexpr unsigned bits_per_digit = 4;
    return fmt::format("0x{:0{}x}", value & low_mask(width), width / bits_per_digit);
}

}  // namespace

u64 Register::value(const RegisterAccess& access) const {
    if (read) {
        return read(access);
    }
    return storage != nullptr ? storage[access.index] : reset;
}

RegisterTable::RegisterTable(DeviceLog log, u32 size, std::vector<Register> registers, Hooks hooks)
    : log_(std::move(log)),
      registers_(std::move(registers)),
      row_of_word_(size / register_bytes, reserved),
      hooks_(std::move(hooks)) {
    if (registers_.size() > reserved) {
        throw Error("a device has {} registers; at most {} fit in a table", registers_.size(), reserved);
    }
    for (std::size_t index = 0; index < registers_.size(); ++index) {
        const Register& row = registers_[index];
        const std::size_t first = row.offset / register_bytes;
        if (row.offset % register_bytes != 0 || first + row.count > row_of_word_.size()) {
            throw Error("register {} at offset {:#x} must be a whole word within the device's {:#x} bytes",
                        row.name, row.offset, size);
        }
        for (std::size_t word = first; word < first + row.count; ++word) {
            if (row_of_word_[word] != reserved) {
                throw Error("registers {} and {} overlap", registers_[row_of_word_[word]].name, row.name);
            }
            row_of_word_[word] = static_cast<u8>(index);
        }
        reset_storage(row);
    }
}

RegisterTable::RegisterTable(DeviceLog log, std::vector<Register> registers, Hooks hooks)
    : log_(std::move(log)), registers_(std::move(registers)), hooks_(std::move(hooks)) {
    ids_.reserve(registers_.size());
    for (const Register& row : registers_) {
        if (const Register* earlier = find(row.id)) {
            throw Error("registers {} and {} have the same encoding", earlier->name, row.name);
        }
        ids_.push_back(row.id);
        reset_storage(row);
    }
}

const Register* RegisterTable::find(u32 offset) const {
    const u8 index = row_of_word_[offset / register_bytes];
    return index == reserved ? nullptr : &registers_[index];
}

const Register* RegisterTable::find(SystemRegister id) const {
    const auto found = std::ranges::find(ids_, id);
    return found == ids_.end() ? nullptr : &registers_[found - ids_.begin()];
}

const Register& RegisterTable::at(SystemRegister id) const {
    const Register* row = find(id);
    if (row == nullptr) {
        throw Error("{} has no system register {:#x}", log_.device, static_cast<u32>(id));
    }
    return *row;
}

u64 RegisterTable::read_row(const Register& row, const RegisterAccess& access) const {
    run(hooks_.before_access);
    const u64 value = row.value(access);
    run(hooks_.after_read);
    return value;
}

[[gnu::always_inline]] inline void RegisterTable::write_row(const Register& row,
                                                            RegisterAccess access) const {
    access.mask &= row.writable;
    access.value &= access.mask;
    if (row.storage != nullptr) {
        row.storage[access.index] = static_cast<u32>(access.merged_into(row.storage[access.index]));
    }
    if (row.write) {
        row.write(access);
    }
    run(hooks_.after_write);
}

u32 RegisterTable::read(u32 offset, unsigned initiator) const {
    const Register* row = find(offset);
    if (row == nullptr) {
        return 0;
    }
    return static_cast<u32>(read_row(*row, {.initiator = initiator, .index = index_in(*row, offset)}));
}

bool RegisterTable::can_peek(u32 offset) const {
    const Register* row = find(offset);
    return row == nullptr || (!row->read_has_side_effect && !hooks_.before_access && !hooks_.after_read);
}

u32 RegisterTable::load(const BusAccess& access) {
    const u32 value = read(access.offset, access.initiator) >> lane_shift(access);
    if (log_.is_enabled(LogLevel::trace)) {
        log_bus_access("read", access, value, "");
    }
    return static_cast<u32>(value & low_mask(8 * access.bytes));
}

// A write is logged after the device has caught up and before it takes effect, so that the log has causes
// before their results.
void RegisterTable::store(const BusAccess& access, u32 value) {
    const Register* row = find(access.offset);
    const bool accepted = row != nullptr && (!hooks_.accepts_write || hooks_.accepts_write(access.offset));
    if (accepted) {
        run(hooks_.before_access);
    }
    if (log_.is_enabled(LogLevel::trace)) {
        log_bus_access("write", access, value, accepted && !row->is_read_only() ? "" : " is ignored");
    }
    if (accepted) {
        write_row(*row, {.initiator = access.initiator,
                         .index = index_in(*row, access.offset),
                         .value = u64{value} << lane_shift(access),
                         .mask = low_mask(8 * access.bytes) << lane_shift(access)});
    }
}

void RegisterTable::log_bus_access(std::string_view verb, const BusAccess& access, u32 value,
                                   std::string_view note) const {
    std::string name = "reserved";
    if (const Register* row = find(access.offset)) {
        name = row->count == 1 ? row->name : fmt::format("{}{}", row->name, index_in(*row, access.offset));
    }
    log_.for_cpu(access.cpu)
        .write(LogLevel::trace, "{} {} (+{:#x}) = {}{}", verb, name, access.offset,
               hex(value, 8 * access.bytes), note);
}

std::optional<u64> RegisterTable::read_register(SystemRegister id, Level level) {
    const Register* row = find(id);
    if (row == nullptr || row->only_in_dumps) {
        return std::nullopt;
    }
    if (row->is_write_only() || !permits(row->user_may_read, level)) {
        PMUSIM_DEVICE_LOG(log_, trace, "read {} is refused {}", row->name,
                          row->is_write_only() ? "because the register is write-only" : "in user mode");
        return std::nullopt;
    }
    const u64 value = read_row(*row, {.level = level});
    PMUSIM_DEVICE_LOG(log_, trace, "read {} = {}", row->name, hex(value, row->bits));
    return value;
}

bool RegisterTable::write_register(SystemRegister id, u64 value, Level level) {
    const Register* row = find(id);
    if (row == nullptr || row->only_in_dumps) {
        return false;
    }
    if (row->is_read_only() || !permits(row->user_may_write, level)) {
        PMUSIM_DEVICE_LOG(log_, trace, "write {} = {} is refused {}", row->name, hex(value, row->bits),
                          row->is_read_only() ? "because the register is read-only" : "in user mode");
        return false;
    }
    run(hooks_.before_access);
    PMUSIM_DEVICE_LOG(log_, trace, "write {} = {}", row->name, hex(value, row->bits));
    write_row(*row, {.value = value, .mask = ~u64{0}, .level = level});
    return true;
}

}  // namespace pmusim
