#pragma once

#include <map>
#include <vector>

#include "sim/analysis/run.hpp"
#include "sim/analysis/stream_account.hpp"

namespace pmusim {

/// Keeps each requested event's ledger from the journal. It holds one small account for each event that is
/// open, however long the run.
class LedgerBuilder final : public JournalSubscriber {
public:
    /// The plan must outlive it.
    explicit LedgerBuilder(const RunPlan& plan);

    void receive(Picoseconds when, const Record& record) override;
    /// Closes the books, against the readings and records in `result`, and puts them there.
    void finish(RunResult& result);

private:
    struct Stream {
        u32 index = 0;
        StreamAccount account;
    };

    void note(Picoseconds when, const record::CommandStarted& start);
    void note(Picoseconds when, const record::TaskRunning& running);
    void note(Picoseconds when, const record::Tick& tick);
    void note(Picoseconds when, const record::InterruptHandled& handled);
    void note(Picoseconds when, const record::SampleDropped& dropped);
    void note(Picoseconds when, const record::SampleRateLowered& lowered);
    void note(Picoseconds when, const record::EventState& change);
    /// The other records of an open event go to its account, and the rest are of no interest.
    template <typename Kind>
    void note(Picoseconds when, const Kind& record);

    StreamAccount& account_of(const record::EventId& event);
    void close(Stream& stream);
    Picoseconds since_start(Picoseconds when) const { return when - std::min(when, terms_.started_at); }

    const RunPlan& plan_;
    AccountingTerms terms_;
    Picoseconds clock_step_;
    /// What an interrupt costs around its handler.
    Picoseconds interrupt_overhead_;
    std::vector<Ledger> ledgers_;
    std::vector<Picoseconds> times_present_;
    std::map<u64, Stream> streams_;
    /// For each CPU that is running a task, since when.
    std::vector<std::optional<Picoseconds>> running_since_;
    KernelHealth health_;
};

}  // namespace pmusim
