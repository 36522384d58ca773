#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "sim/output/sweep_rows.hpp"

namespace pmusim {

/// A sweep's output, which is also its memory: each row is appended when its run ends, so that whatever stops
/// the sweep loses no finished run.
class SweepFile {
public:
    /// Takes over the rows that are there. Throws, and leaves the file alone, if it holds anything else or if
    /// another sweep is writing it.
    SweepFile(std::string path, const SweepRows& rows, u64 runs);

    bool has(u64 run) const { return places_[run].length != 0; }
    bool has_failed(u64 run) const { return places_[run].failed; }
    /// Whether an earlier version of pmusim wrote any.
    bool has_earlier_rows() const { return has_earlier_rows_; }
    void append(const std::string& row);
    /// Puts the rows in order, each once. Nothing may be appended after it.
    void sort();

private:
    struct Place {
        u64 offset = 0;
        u32 length = 0;
        bool failed = false;
    };

    struct Closer {
        void operator()(std::FILE* file) const { std::fclose(file); }
    };

    void require(bool succeeded) const;
    void lock() const;
    void read_rows();
    /// Of the line at the file's present end. False unless it is a row of this sweep.
    bool note_row(std::string_view line);
    void write(const std::string& line);

    std::string path_;
    const SweepRows& rows_;
    /// By run.
    std::vector<Place> places_;
    std::unique_ptr<std::FILE, Closer> file_;
    u64 size_ = 0;
    bool has_earlier_rows_ = false;
};

}  // namespace pmusim
