#include "sim/debug/inspector.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/translation.hpp"

namespace pmusim::debug {
namespace {

/// This reply carries the error number EFAULT.
constexpr const char* no_such_memory = "E0e";
/// A byte of data may take two characters in a reply.
constexpr u64 longest_transfer = longest_packet / 2 - 1;

struct Range {
    u64 start = 0;
    u64 length = 0;
};

Range parse_range(PacketFields& fields) {
    const u64 start = fields.number();
    fields.expect(",");
    return {start, fields.number()};
}

/// Returns the reply with the part of a document that a qXfer packet asks for.
std::string part_of(std::string_view document, PacketFields& fields) {
    const auto [start, length] = parse_range(fields);
    fields.expect_end();
    const std::string_view rest = document.substr(std::min<u64>(start, document.size()));
    const std::string_view part = rest.substr(0, std::min(length, longest_transfer));
    return (part.size() < rest.size() ? "m" : "l") + escaped(part);
}

/// Returns the bytes from `offset` up to the next page boundary, given that the buffer stands for the guest's
/// memory at `address`.
std::span<u8> piece_of(std::string& bytes, u64 offset, u64 address) {
    return {reinterpret_cast<u8*>(bytes.data()) + offset,
            std::min(bytes.size() - offset, page_size - offset_in_page(address + offset))};
}

}  // namespace

std::optional<ThreadId> Inspector::parse_thread(PacketFields& fields) {
    const ThreadId thread = fields.accept("-1") ? 0 : fields.number();
    if (thread == 0) {
        return std::nullopt;
    }
    if (std::ranges::count(target_.threads(), thread) == 0) {
        throw BadPacket();
    }
    return thread;
}

std::string Inspector::select_thread(PacketFields& fields) {
    const std::optional<ThreadId> thread = parse_thread(fields);
    fields.expect_end();
    thread_ = thread.value_or(thread_);
    return "OK";
}

std::string Inspector::current_thread(PacketFields& fields) {
    fields.expect_end();
    return fmt::format("QC{:x}", thread_);
}

std::string Inspector::check_thread(PacketFields& fields) {
    parse_thread(fields);
    fields.expect_end();
    return "OK";
}

std::string Inspector::list_threads(PacketFields& fields) {
    fields.expect_end();
    return fmt::format("m{:x}", fmt::join(target_.threads(), ","));
}

std::string Inspector::describe_thread(PacketFields& fields) {
    fields.expect(",");
    const ThreadId thread = parse_thread(fields).value_or(thread_);
    fields.expect_end();
    return to_hex(target_.describe(thread));
}

const DebugRegister& Inspector::parse_register(PacketFields& fields) const {
    const std::vector<const DebugRegister*> all = target_.register_set(thread_).all();
    const u64 number = fields.number();
    if (number >= all.size()) {
        throw BadPacket();
    }
    return *all[number];
}

std::string Inspector::read_registers(PacketFields& fields) {
    fields.expect_end();
    const RegisterSet& set = target_.register_set(thread_);
    const Registers& registers = target_.registers(thread_);
    std::string digits;
    for (const DebugRegister* each : set.all()) {
        digits += set.read(*each, registers);
    }
    return digits;
}

std::string Inspector::write_registers(PacketFields& fields) {
    const RegisterSet& set = target_.register_set(thread_);
    std::string bytes = fields.hex_bytes();
    if (to_hex(bytes).size() != read_registers(fields).size()) {
        throw BadPacket();
    }
    for (const DebugRegister* each : set.all()) {
        set.write(*each, target_.registers(thread_), bytes.substr(0, each->bytes()));
        bytes.erase(0, each->bytes());
    }
    return "OK";
}

std::string Inspector::read_register(PacketFields& fields) {
    const DebugRegister& which = parse_register(fields);
    fields.expect_end();
    return target_.register_set(thread_).read(which, target_.registers(thread_));
}

std::string Inspector::write_register(PacketFields& fields) {
    const DebugRegister& which = parse_register(fields);
    fields.expect("=");
    target_.register_set(thread_).write(which, target_.registers(thread_), fields.hex_bytes());
    return "OK";
}

std::string Inspector::read_memory(PacketFields& fields) {
    const auto [start, length] = parse_range(fields);
    fields.expect_end();
    std::string bytes(std::min(length, longest_transfer), '\0');
    for (u64 done = 0; done < bytes.size();) {
        const std::span<u8> piece = piece_of(bytes, done, start);
        const u64 read = target_.read_memory(thread_, start + done, piece);
        done += read;
        if (read < piece.size()) {
            bytes.resize(done);
        }
    }
    return bytes.empty() ? no_such_memory : to_hex(bytes);
}

std::string Inspector::write_memory(PacketFields& fields, std::string (PacketFields::*decode)()) {
    const auto [start, length] = parse_range(fields);
    fields.expect(":");
    std::string bytes = (fields.*decode)();
    if (bytes.size() != length) {
        throw BadPacket();
    }
    for (u64 done = 0; done < length;) {
        const std::span<u8> piece = piece_of(bytes, done, start);
        if (!target_.write_memory(thread_, start + done, piece)) {
            return no_such_memory;
        }
        done += piece.size();
    }
    return "OK";
}

std::string Inspector::write_hex_memory(PacketFields& fields) {
    return write_memory(fields, &PacketFields::hex_bytes);
}

std::string Inspector::write_binary_memory(PacketFields& fields) {
    return write_memory(fields, &PacketFields::escaped_bytes);
}

Target::Program Inspector::program() {
    std::optional<Target::Program> found = target_.program();
    if (!found) {
        throw BadPacket();
    }
    return *std::move(found);
}

std::string Inspector::read_description(PacketFields& fields) {
    fields.expect(":target.xml:");
    return part_of(target_.register_set(thread_).xml(target_.program().has_value()), fields);
}

std::string Inspector::read_auxiliary_vector(PacketFields& fields) {
    fields.expect("::");
    return part_of(program().auxiliary_vector, fields);
}

std::string Inspector::read_program_path(PacketFields& fields) {
    fields.expect("::");
    return part_of(program().path, fields);
}

}  // namespace pmusim::debug
