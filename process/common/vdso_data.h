// The vDSO, which is C, and the process model both include this file.
#pragma once

/// The kernel keeps this structure at the start of the page below the vDSO, which is called [vvar].
struct VdsoData {
    /// The clock source counts at this rate. It is 0 if user mode cannot read the count.
    unsigned hz;
    /// One count lasts this many nanoseconds. The fraction is in units of 2^-64, and is rounded up.
    unsigned period;
    unsigned period_fraction_high;
    unsigned period_fraction_low;
    /// CLOCK_REALTIME read this many seconds at boot.
    unsigned boot_date;
    /// This second since boot began a short while ago, which tells how often the count's low word has
    /// wrapped.
    unsigned recent_second;
};
