#pragma once

#include <array>
#include <optional>

#include "host/output_file.hpp"
#include "sim/board/board_view.hpp"

namespace pmusim {

/// Streams a board's interrupt lines and counters as a Value Change Dump (IEEE 1364).
class VcdWriter final : public BoardObserver {
public:
    /// If there are several runs, `run` numbers this one, so that merge_vcd() can join their dumps.
    VcdWriter(std::string path, std::string_view title, std::optional<std::size_t> run);

    void commit() { file_.commit(); }

    void attach(const BoardView& board) override;
    void line_changed(Picoseconds when, std::size_t line, bool level) override;
    void counter_changed(Picoseconds when, const CounterUpdate& update) override;
    void detach(Picoseconds when) override;

private:
    struct Variable {
        std::string code;
        unsigned bits = 1;
        u64 value = 0;
    };

    struct PmuVariables {
        std::size_t running = 0;
        std::array<std::size_t, CounterBank::capacity> counts{};
    };

    std::size_t declare(std::string_view name, unsigned bits);
    void move_to(Picoseconds when);
    void write(const Variable& variable);
    void set(Picoseconds when, std::size_t variable, u64 value);

    OutputFile file_;
    std::string scope_;
    std::string code_prefix_;
    const BoardView* board_ = nullptr;
    /// The interrupt lines come first, so a line's index is also that of its variable.
    std::vector<Variable> variables_;
    std::vector<PmuVariables> pmus_;
    Picoseconds time_ = 0;
};

/// Merges the dumps of several runs on one time axis, each in its own scope.
void merge_vcd(const std::vector<std::string>& parts, OutputFile& whole);

}  // namespace pmusim
