#pragma once

#include <vector>

#include "cores/timing/parameters.hpp"

namespace pmusim {

/// A Prefetcher watches the lines that loads miss. Once three lie at a fixed stride, it asks for those that
/// come next. It follows a stream from page to page, but asks only for lines of the page that is in use.
class Prefetcher {
public:
    /// A Request asks for `count` lines, `stride` apart. The first is `first` lines from the one in use.
    struct Request {
        i64 first = 0;
        i64 stride = 0;
        unsigned count = 0;
    };

    Prefetcher(const PrefetchPolicy& policy, u32 line_bytes);

    /// Must be called when a load has missed a line, or is the first to use it since it was prefetched.
    /// `line` is the virtual address divided by the size of a line.
    Request follow(u64 line);

private:
    struct Stream {
        u64 line = 0;
        /// The stride is zero until there have been two misses.
        i64 stride = 0;
        /// This many strides beyond `line` have been requested.
        i64 ahead = 0;
    };

    Request run_ahead(Stream& stream) const;

    PrefetchPolicy policy_;
    u64 lines_in_page_;
    std::vector<Stream> streams_;
    std::size_t oldest_ = 0;
};

}  // namespace pmusim
