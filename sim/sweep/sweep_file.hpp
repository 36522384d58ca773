#pragma once

#include <cstdio>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "host/csv.hpp"
#include "host/output_file.hpp"
#include "sim/sweep/sweep_rows.hpp"

namespace pmusim {

/// Writes a sweep's output file, from which the sweep can also resume. Each row is appended when its run
/// ends, so that no finished run is lost if the sweep is stopped.
class SweepFile {
public:
    /// Takes over the rows that are there, and writes them again in pmusim's own form. Throws, and leaves the
    /// file alone, if it holds anything else or if another sweep is writing it.
    SweepFile(std::string path, SweepRows& rows, u64 runs);

    bool has(u64 run) const { return places_[run].length != 0; }
    bool has_failed(u64 run) const { return places_[run].failed; }
    /// Returns the versions of pmusim that wrote the rows which were already in the file; see
    /// SweepIdentity::Match.
    const std::set<std::string>& versions() const { return versions_; }
    /// Returns how many rows belong to no run, because their values are no longer varied or their run has
    /// another row. They are kept, and numbered after the last run.
    u64 surplus_rows() const { return places_.size() - 1 - runs_; }
    void append(u64 run, const std::string& row);
    /// Puts the rows in order. Nothing may be appended after it.
    void sort();

private:
    struct Place {
        u64 offset = 0;
        u64 length = 0;
        bool failed = false;
    };

    struct Closer {
        void operator()(std::FILE* file) const { std::fclose(file); }
    };

    void require(bool succeeded) const;
    void open_and_lock();
    void take_over_rows();
    bool is_torn(const TextRecord& record) const;
    std::optional<SweepRows::Stored> read(const TextRecord& record);
    void keep(const SweepRows::Stored& row, OutputFile& copy);

    std::string path_;
    SweepRows& rows_;
    u64 runs_;
    /// The index is the row's number, so element 0 is unused.
    std::vector<Place> places_;
    std::unique_ptr<std::FILE, Closer> file_;
    u64 size_ = 0;
    std::set<std::string> versions_;
};

}  // namespace pmusim
