#include <filesystem>

#include <catch2/catch.hpp>
#include <sys/stat.h>

#include "tests/support/report.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;

std::string refusal(const Scratch& scratch, const std::string& line) {
    const CommandResult result = run_pmusim(scratch, words(line));
    CHECK(result.status == 125);
    return result.err;
}

std::string repeated(const std::string& text, std::size_t times) {
    std::string all;
    for (std::size_t round = 0; round < times; ++round) {
        all += text;
    }
    return all;
}

TEST_CASE("a mistake in a board file is named by its line and key and with the nearest name") {
    const std::string start = "extends = 'pandaboard'\n";
    const auto [text, message] = GENERATE_COPY(table<std::string, std::string>({
        {"\nextends = 'pandabord'",
         "mine.toml:2: extends: there is no board 'pandabord' (did you mean 'pandaboard'?)"},
        {"extends = 'gone.toml'", "mine.toml:1: extends: cannot read 'gone.toml'"},
        {"extends = 'other.toml'", "other.toml:1: extends is \"mine.toml\", but that leads back"},
        {"[board]\nextends = 'pandaboard'",
         "mine.toml:2: board.extends is \"pandaboard\", but extends must come before"},
        {"[board]\ncoer = 'cortex-a9'", "mine.toml:2: there is 'board.coer' (did you mean 'board.core'?)"},
        {start + "board.core = 'Cortex-A9'",
         "mine.toml:2: board.core: there is no core 'Cortex-A9' (did you mean 'cortex-a9'?)"},
        {start + "board.timer = 'privat'",
         "mine.toml:2: board.timer is \"privat\", but 'privat' (did you mean 'private'?)"},
        {start + "[kernel]\ncpu_mhz = 600",
         "mine.toml:3: there is no setting 'kernel.cpu_mhz' (did you mean 'board.cpu_mhz'?)"},
        {start + "core.instruction_set = 'arm'", "mine.toml:2: core.instruction_set"},
        {start + "board.clock_source.count_offset = 1", "mine.toml:2: board.clock_source.count_offset"},
        // Here it is a built-in value that no longer fits.
        {start + "board.cpu_mhz = 600\ncore.l1d.size_kib = 48",
         "power of two; look at mine.toml:3: core.l1d.size_kib\n"},
        {start + "board.cpus = 3\nboard.cpu_mhz = 600", "; look at mine.toml:2: board.cpus\n"},
        {start + "board.pmu.route = 'private'", "; look at mine.toml:2: board.pmu.route\n"},
        {start + "board.timer = 'generic'", "; look at mine.toml:2: board.timer\n"},
        {start + repeated("a.", 200'000) + "a = 1", "mine.toml:2: a line may have at most 1000 dots"},
        {start + repeated("a", 200'000) + " = 1", "mine.toml:2: a key has more than 256 letters"},
        {start + repeated("#\n", 600'000), "at most 1048576 bytes"},
    }));
    const Scratch scratch;
    scratch.write("mine.toml", text);
    scratch.write("other.toml", "extends = 'mine.toml'");
    CHECK_THAT(refusal(scratch, "config --board mine.toml"), Contains(message));
}

TEST_CASE("a settings file that is a pipe is refused without a wait") {
    const Scratch scratch;
    REQUIRE(mkfifo(scratch.path("pipe.toml").c_str(), S_IRUSR | S_IWUSR) == 0);
    CHECK_THAT(refusal(scratch, "config --board pipe.toml"), Contains("an ordinary file"));
}

TEST_CASE("two events that count different things cannot share a code") {
    const std::string name = GENERATE("aaa", "zzz");
    const Scratch scratch;
    const auto write_board = [&](const std::string& counts) {
        scratch.write("mine.toml",
                      "extends = 'virt-a53'\n[core.events." + name +
                          "]\ncode = 6\nfidelity = 'exact'\nmeaning = 'mine'\ncounts = " + counts);
    };
    write_board("['loads', 'stores']");
    CHECK_THAT(
        refusal(scratch, "config --board mine.toml"),
        Contains("mine.toml:3: core.events." + name + ".code") && Contains("'ld_retired' has that code"));
    write_board("['loads']");
    CHECK(run_pmusim(scratch, {"config", "--board", "mine.toml"}).status == 0);
}

TEST_CASE("a GIC line that is a device tree's SPI number is refused with the right one") {
    CHECK_THAT(refusal(Scratch(), "config --board vexpress-a9 --set board.pmu.interrupts=[5,6,7,8]"),
               Contains("SPI 5 is line 37"));
}

TEST_CASE("a choice may leave built-in settings without a use") {
    const nlohmann::json report = report_of(
        "config --board virt-a53 --set core.pipeline.kind=out-of-order --set core.pipeline.window=24");
    CHECK(report["settings"]["core.pipeline.window"] == 24);
}

TEST_CASE("a mistake in a scenario is named by its line and key") {
    const auto [text, message] = GENERATE(table<std::string, std::string>({
        {"", "mine.toml: there is nothing to run"},
        {"[[runs]]\ncomand = 'run'", "mine.toml:6: there is 'runs.0.comand' (did you mean 'command'?)"},
        {"[[runs]]\ncommand = 'stat -e cycels'", "mine.toml:6: runs.0.command: there is no event 'cycels'"},
        {"[[runs]]\ncommand = 'run'\nboard = 'octon'",
         "mine.toml:7: runs.0.board: there is no board 'octon' (did"},
        {"[[runs]]\ncommand = 'run'\nkernel = '6.2'",
         "mine.toml:7: runs.0.kernel: there is no kernel '6.2' (did"},
        {"[[runs]]\ncommand = 'run'\nprogram = ['noplop']",
         "mine.toml:7: runs.0.program: 'noplop' is neither"},
        {"set = ['kernel.hz=0']\n[[runs]]\ncommand = 'run'", "mine.toml:5: set: --set: kernel.hz is 0"},
        {"[[runs]]\ncommand = 'run'\nfigures = [{name = 'n', at = '/records/samples'}]",
         "mine.toml:7: runs.0.figures.0.at: a figure refers to '/records/samples' (did you mean "
         "'/records/sample'?)"},
        {"[[runs]]\ncommand = 'run'\nfigures = [{name = 'one', at = '/seed'}, {name = 'n', at = '/seed', "
         "relative_to = 'on'}]",
         "mine.toml:7: runs.0.figures.1.relative_to is \"on\", but no earlier figure has that name (did you "
         "mean 'one'?)"},
        {"[[runs]]\ncommand = 'run'\nfigures = [{name = 'n', at = '/seed', divided_by = 0}]",
         "mine.toml:7: runs.0.figures.0.divided_by is 0"},
        {"command = 'run'\nseeds = 1000\n" + repeated("[[runs]]\nnote = ''\n", 11),
         "10000 with each seed counted"},
        {"command = 'run'\n" + repeated("[[runs]]\nnote = ''\n", 1001), "at most 1000 runs"},
    }));
    const Scratch scratch;
    scratch.write(
        "mine.toml",
        "title = 'Mine'\nboard = 'pandaboard'\nkernel = '6.1'\nprogram = ['noploop', '0.001']\n" + text);
    CHECK_THAT(refusal(scratch, "scenario mine.toml"), Contains(message));
}

TEST_CASE("a scenario gives the same figures however it was saved") {
    const Scratch scratch;
    const auto figures_of = [&](const std::string& text) {
        scratch.write("mon scénario.toml", text);
        const CommandResult result = run_pmusim(scratch, {"scenario", "mon scénario.toml"});
        CHECK(result.status == 0);
        return result.out;
    };
    const std::string clean = figures_of(
        "title = 'Mine'\nstory = '''\none\ntwo'''\nboard = 'pandaboard'\nkernel = '6.1'\nprogram = "
        "['noploop', '0.001']\n"
        "[[runs]]\ncommand = 'run'\nseeds = 3\nset = ['kernel.hz=100']\nfigures = [{name = 'n', at = "
        "'/seed', accept = [2, 2]}]\n");
    CHECK(
        figures_of(
            "\xef\xbb\xbf"
            "title = 'Mine' \r\nstory = '''\r\none\r\ntwo'''\r\nboard = 'pandaboard'\t\r\nkernel = '6.1'\r\n"
            "program = ['noploop', '0.001']\r\n \r\n[[runs]]\r\ncommand = ' run '\r\nseeds = 3.0\r\n"
            "set = ['kernel.hz = 100.0']\r\nfigures = [{name = 'n', at = '/seed', accept = [2.0, 2.0]}]") ==
        clean);
}

TEST_CASE(
    "a workload is unpacked again if its copy is damaged and elsewhere if the cache cannot be written") {
    const Scratch scratch;
    const auto run_with = [&](const std::string& cache) {
        return run_command(scratch, {"env", "XDG_CACHE_HOME=" + cache, "TMPDIR=/no/such/folder",
                                     pmusim_path(), "run", "noploop", "0.001"})
            .status;
    };
    REQUIRE(run_with(scratch.write("a file", "")) == 0);
    for (const auto& version : std::filesystem::directory_iterator(scratch.path(".cache/pmusim"))) {
        const std::filesystem::path copy = version.path() / "noploop";
        scratch.write(copy.native(), std::string(std::filesystem::file_size(copy), 'x'));
    }
    CHECK(run_with("") == 0);
}

}  // namespace
}  // namespace pmusim::test
