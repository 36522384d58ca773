#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "base/system_registers.hpp"

namespace pmusim {

/// A device's system registers. User mode may reach only those that say so.
class SystemRegisterTable final : public SystemRegisters {
public:
    struct Row {
        SystemRegister id{};
        std::function<u64()> read;
        /// A register without it is read-only.
        std::function<void(u64)> write;
        std::function<bool()> open_to_user;
        /// While it is open, user mode may write it too.
        bool user_writes = false;

        bool admits(Level level) const { return level == Level::kernel || (open_to_user && open_to_user()); }
    };

    /// `update` runs before each access and after each write: the place to bring state up to date, and to
    /// derive the device's outputs.
    SystemRegisterTable(std::vector<Row> rows, std::function<void()> update)
        : rows_(std::move(rows)), update_(std::move(update)) {}

    std::optional<u64> read_register(SystemRegister id, Level level) override {
        const auto row = std::ranges::find(rows_, id, &Row::id);
        if (row == rows_.end() || !row->admits(level)) {
            return std::nullopt;
        }
        update_();
        return row->read();
    }

    bool write_register(SystemRegister id, u64 value, Level level) override {
        const auto row = std::ranges::find(rows_, id, &Row::id);
        if (row == rows_.end() || !row->write || !row->admits(level) ||
            (level == Level::user && !row->user_writes)) {
            return false;
        }
        update_();
        row->write(value);
        update_();
        return true;
    }

private:
    std::vector<Row> rows_;
    std::function<void()> update_;
};

}  // namespace pmusim
