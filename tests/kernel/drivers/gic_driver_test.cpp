#include "kernel/drivers/gic_driver.hpp"

#include <optional>

#include <catch2/catch.hpp>

#include "interrupts/gic.hpp"
#include "tests/kernel/fake_cpu.hpp"
#include "tests/support/device_bench.hpp"

namespace pmusim::test {
namespace {

constexpr Platform::Gic addresses{.distributor = 0x1000, .cpu_interface = 0x2000};
// The two IDs share one word of each register array.
constexpr u32 device_id = 86;
constexpr u32 pmu_id = 87;

/// A fake CPU whose device accesses reach its own view of a real GIC.
class GicCpu final : public FakeCpu {
public:
    GicCpu(Gic& gic, unsigned index)
        : FakeCpu(index), distributor_(gic.distributor_socket(index)), interface_(gic.cpu_socket(index)) {
        gic.irq(index).bind(irq_);
    }

    u32 read_device(u64 address) override { return frame_of(address).read(address % frame_size); }
    void write_device(u64 address, u32 value) override {
        frame_of(address).write(address % frame_size, value);
    }
    bool interrupt_pending() override { return irq_.read(); }

private:
    static constexpr u64 frame_size = 0x1000;

    Master& frame_of(u64 address) { return address < addresses.cpu_interface ? distributor_ : interface_; }

    Master distributor_;
    Master interface_;
    Line irq_;
};

struct GicBench {
    GicBench() {
        gic.shared_input(device_id).bind(device);
        gic.shared_input(pmu_id).bind(pmu);
        driver.start(first);
        driver.start(second);
    }

    /// Acknowledges and ends one interrupt, and returns its ID.
    std::optional<u32> serve(GicCpu& cpu) {
        const auto claim = driver.claim(cpu);
        if (!claim) {
            return std::nullopt;
        }
        driver.finish(cpu, *claim);
        return claim->line;
    }

    Gic gic{"gic", {.cpus = 2}};
    GicCpu first{gic, 0};
    GicCpu second{gic, 1};
    Line device;
    Line pmu;
    GicDriver driver{addresses};
};

}  // namespace

TEST_CASE("the GIC driver routes a shared interrupt to the CPU that enables it, and can move it") {
    GicBench bench;
    set_line(bench.device, true);
    CHECK_FALSE(bench.serve(bench.second));
    bench.driver.enable(bench.second, device_id);
    CHECK_FALSE(bench.first.interrupt_pending());
    CHECK(bench.serve(bench.second) == device_id);

    bench.driver.set_affinity(bench.second, device_id, 0);
    CHECK_FALSE(bench.second.interrupt_pending());
    CHECK(bench.serve(bench.first) == device_id);
}

TEST_CASE("the GIC driver disables one interrupt and leaves its neighbour alone") {
    GicBench bench;
    bench.driver.enable(bench.first, device_id);
    bench.driver.enable(bench.first, pmu_id);
    bench.driver.disable(bench.first, device_id);
    set_line(bench.device, true);
    CHECK_FALSE(bench.serve(bench.first));
    set_line(bench.pmu, true);
    CHECK(bench.serve(bench.first) == pmu_id);
}

TEST_CASE("the GIC driver's priority mask lets only the pseudo-NMI through") {
    GicBench bench;
    bench.driver.enable(bench.first, device_id);
    bench.driver.enable(bench.first, pmu_id);
    bench.driver.make_nmi(bench.first, pmu_id);
    bench.driver.mask_all_but_nmi(bench.first, true);
    set_line(bench.device, true);
    CHECK_FALSE(bench.serve(bench.first));
    set_line(bench.pmu, true);
    CHECK(bench.serve(bench.first) == pmu_id);

    set_line(bench.pmu, false);
    bench.driver.mask_all_but_nmi(bench.first, false);
    CHECK(bench.serve(bench.first) == device_id);
}

TEST_CASE("each inter-processor interrupt from the GIC driver arrives once, at its target") {
    GicBench bench;
    const u32 sgi = bench.driver.ipi_line().value();
    CHECK(bench.driver.is_private(sgi));
    bench.driver.enable(bench.first, sgi);
    bench.driver.enable(bench.second, sgi);
    // The second one can arrive only if the driver has ended the first.
    for (int round = 0; round < 2; ++round) {
        bench.driver.send_ipi(bench.second, 0);
        CHECK_FALSE(bench.second.interrupt_pending());
        CHECK(bench.serve(bench.first) == sgi);
        CHECK_FALSE(bench.serve(bench.first));
    }
}

}  // namespace pmusim::test
