#pragma once

#include <cerrno>

#include "process/common/conventions.hpp"
#include "process/memory/address_space.hpp"

namespace pmusim::process {

/// How C's types lie in a program's memory, and what its numbers mean.
struct DataModel {
    /// Of a long and of a pointer.
    unsigned word_size = 0;
    std::endian byte_order = std::endian::little;
    Conventions conventions;
};

/// A process's memory as the kernel reaches it. A bad address throws EFAULT.
class UserMemory {
public:
    /// Told of each page fault before it is handled. No simulated time may pass.
    using FaultHook = std::function<void(u64 address)>;

    UserMemory(AddressSpace& space, const DataModel& model, FaultHook on_fault)
        : space_(space), model_(model), on_fault_(std::move(on_fault)) {}

    const DataModel& model() const { return model_; }

    /// Faults the range in, as far as it goes. Returns how many of its bytes can be accessed.
    u64 prepare(u64 address, u64 length, Access access);
    void read(u64 address, std::span<u8> bytes);
    void write(u64 address, std::span<const u8> bytes);
    /// Throws `error` unless it ends within `limit` bytes.
    std::string read_string(u64 address, u64 limit, int error = ENAMETOOLONG);
    /// For accesses whose failure nobody is to hear of: they end at a bad address, or when RAM runs out.
    static void try_to(const std::function<void()>& accesses);

private:
    std::optional<u64> physical_address(u64 address, Access access);

    AddressSpace& space_;
    DataModel model_;
    FaultHook on_fault_;
};

/// Reads the members of a C structure in order, each at its natural alignment.
class StructReader {
public:
    StructReader(UserMemory& memory, u64 address) : memory_(memory), address_(address) {}

    u64 integer(unsigned size);
    i64 signed_integer(unsigned size) { return sign_extend(integer(size), 8 * size); }
    u64 word() { return integer(memory_.model().word_size); }
    /// A sigset_t, whose low word comes first in either byte order. The set has the host's numbers.
    u128 signal_set();
    const DataModel& model() const { return memory_.model(); }
    void skip_to(u64 offset) { offset_ = offset; }
    void align_to_word() { offset_ = align_up(offset_, memory_.model().word_size); }

private:
    UserMemory& memory_;
    u64 address_;
    u64 offset_ = 0;
};

/// Builds a C structure in the same way.
class StructWriter {
public:
    explicit StructWriter(UserMemory& memory) : model_(memory.model()), memory_(&memory) {}
    /// For one that is not to be stored.
    explicit StructWriter(const DataModel& model) : model_(model) {}

    StructWriter& integer(unsigned size, u64 value);
    StructWriter& word(u64 value) { return integer(model_.word_size, value); }
    StructWriter& signal_set(u128 set);
    /// With its terminating zero.
    StructWriter& text(std::string_view value);
    /// With zeros.
    StructWriter& pad_to(u64 offset);
    StructWriter& align_to_word() { return pad_to(align_up(size(), model_.word_size)); }

    const DataModel& model() const { return model_; }
    u64 size() const { return bytes_.size(); }
    const std::vector<u8>& bytes() const { return bytes_; }
    void store(u64 address) { memory_->write(address, bytes_); }

private:
    const DataModel& model_;
    UserMemory* memory_ = nullptr;
    std::vector<u8> bytes_;
};

}  // namespace pmusim::process
