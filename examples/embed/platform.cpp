// A SystemC platform with pmusim's PMU, CTI and GIC in it, and none of its cores.
//
//     PacketEngine --totals--> PMU --line--> CTI --line--> GIC --line--> Driver

#include <iostream>

#include <pmusim/interrupts/cti.hpp>
#include <pmusim/interrupts/gic.hpp>
#include <pmusim/pmu/arm_pmu.hpp>
#include <pmusim/pmu/armv7_pmu_registers.hpp>
#include <tlm_utils/simple_initiator_socket.h>

namespace {

using namespace pmusim;

// The PMU counts any of pmusim's events under any number. Here a packet is a "load".
constexpr Event packet_event = Event::loads;
constexpr u32 packet_event_number = 0x40;
constexpr u32 packets = 1000;
constexpr u32 packets_per_interrupt = 250;
constexpr double packet_ns = 100;
constexpr double bus_access_ns = 10;

constexpr unsigned counter = 0;
constexpr unsigned cti_trigger_in = 1;
constexpr unsigned cti_channel = 2;
constexpr unsigned cti_trigger_out = 6;
constexpr unsigned interrupt_id = 33;

/// The event source: it keeps totals, and tells the PMU when they have grown.
class PacketEngine final : public sc_core::sc_module, public EventSource {
public:
    SC_HAS_PROCESS(PacketEngine);
    explicit PacketEngine(const sc_core::sc_module_name& name) : sc_module(name) { SC_THREAD(run); }

    const EventTotals& totals() const override { return totals_; }
    void report_to(EventConsumer& pmu) { pmu_ = &pmu; }

private:
    void run() {
        for (u32 packet = 0; packet < packets; ++packet) {
            wait(packet_ns, sc_core::SC_NS);
            ++totals_.at(Level::user)[packet_event];
            pmu_->catch_up();
        }
    }

    EventTotals totals_;
    EventConsumer* pmu_ = nullptr;
};

/// Does what a CPU's software would: programs the three devices, and handles their interrupt.
class Driver final : public sc_core::sc_module {
public:
    using Socket = tlm_utils::simple_initiator_socket<Driver>;

    SC_HAS_PROCESS(Driver);
    Driver(const sc_core::sc_module_name& name, SystemRegisters& pmu) : sc_module(name), pmu_(pmu) {
        SC_THREAD(run);
    }

    sc_core::sc_in<bool> irq{"irq"};
    Socket cti_socket{"cti"};
    Socket distributor_socket{"distributor"};
    Socket cpu_socket{"cpu"};

private:
    void run() {
        start_pmu();
        start_cti();
        start_gic();
        while (true) {
            wait(irq.posedge_event());
            handle_interrupt();
        }
    }

    void start_pmu() {
        write_pmu(armv7_pmu::PMSELR, counter);
        write_pmu(armv7_pmu::PMXEVTYPER, packet_event_number);
        write_pmu(armv7_pmu::PMXEVCNTR, -packets_per_interrupt);
        write_pmu(armv7_pmu::PMINTENSET, bit(counter));
        write_pmu(armv7_pmu::PMCNTENSET, bit(counter));
        write_pmu(armv7_pmu::PMCR, armv7_pmu::PMCR_E);
    }

    void start_cti() {
        write(cti_socket, cti::LOCKACCESS, cti::unlock_key);
        write(cti_socket, cti::CTIINEN + cti_trigger_in * register_bytes, bit(cti_channel));
        write(cti_socket, cti::CTIOUTEN + cti_trigger_out * register_bytes, bit(cti_channel));
        write(cti_socket, cti::CTICONTROL, cti::CTICONTROL_GLBEN);
    }

    void start_gic() {
        constexpr unsigned ids_per_word = 32;
        constexpr u32 every_priority = 0xff;
        write(distributor_socket, gic::GICD_ISENABLER + interrupt_id / ids_per_word * register_bytes,
              bit(interrupt_id % ids_per_word));
        write(distributor_socket, gic::GICD_CTLR, gic::GICD_CTLR_ENABLE);
        write(cpu_socket, gic::GICC_PMR, every_priority);
        write(cpu_socket, gic::GICC_CTLR, gic::GICC_CTLR_ENABLE);
    }

    void handle_interrupt() {
        const std::string taken = sc_core::sc_time_stamp().to_string();
        const u32 id = read(cpu_socket, gic::GICC_IAR);
        const u32 overflows = read_pmu(armv7_pmu::PMOVSR);
        std::cout << "interrupt " << id << " at " << taken << ", overflow flags " << overflows << '\n';

        write_pmu(armv7_pmu::PMOVSR, overflows);
        write_pmu(armv7_pmu::PMXEVCNTR, read_pmu(armv7_pmu::PMXEVCNTR) - packets_per_interrupt);
        write(cti_socket, cti::CTIINTACK, bit(cti_trigger_out));
        write(cpu_socket, gic::GICC_EOIR, id);
    }

    u32 read_pmu(SystemRegister id) { return pmu_.read_register(id, Level::kernel).value(); }
    void write_pmu(SystemRegister id, u32 value) { pmu_.write_register(id, value, Level::kernel); }
    u32 read(Socket& socket, u32 offset) { return access(socket, tlm::TLM_READ_COMMAND, offset, 0); }
    void write(Socket& socket, u32 offset, u32 value) {
        access(socket, tlm::TLM_WRITE_COMMAND, offset, value);
    }

    /// The devices take no time of their own, so the initiator spends the bus's.
    u32 access(Socket& socket, tlm::tlm_command command, u32 offset, u32 value) {
        wait(bus_access_ns, sc_core::SC_NS);
        tlm::tlm_generic_payload payload;
        payload.set_command(command);
        payload.set_address(offset);
        payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
        payload.set_data_length(sizeof value);
        payload.set_streaming_width(sizeof value);
        sc_core::sc_time delay;
        socket->b_transport(payload, delay);
        if (payload.is_response_error()) {
            SC_REPORT_ERROR(name(), payload.get_response_string().c_str());
        }
        return value;
    }

    SystemRegisters& pmu_;
};

}  // namespace

int sc_main(int /*argc*/, char* /*argv*/[]) {
    constexpr Picoseconds gic_latency = 20 * picoseconds_per_nanosecond;
    PacketEngine engine("engine");
    ArmPmu pmu("pmu", engine, {.events = {{packet_event_number, set_of(packet_event)}}});
    CrossTriggerMatrix matrix;
    Cti cti("cti", matrix);
    Gic gic("gic", {.latency = gic_latency});
    Driver driver("driver", pmu);
    engine.report_to(pmu);

    Line pmu_line("pmu_line");
    pmu.irq().bind(pmu_line);
    cti.trigger_in(cti_trigger_in).bind(pmu_line);

    Line cti_line("cti_line");
    cti.trigger_out(cti_trigger_out).bind(cti_line);
    gic.shared_input(interrupt_id).bind(cti_line);

    Line cpu_line("cpu_line");
    gic.irq(0).bind(cpu_line);
    driver.irq.bind(cpu_line);

    driver.cti_socket.bind(cti.socket());
    driver.distributor_socket.bind(gic.distributor_socket(0));
    driver.cpu_socket.bind(gic.cpu_socket(0));

    sc_core::sc_start();
    return 0;
}
