// The remote protocol, byte by byte.

#include "sim/debug/session.hpp"

#include <csignal>

#include <catch2/catch.hpp>

#include "base/random.hpp"
#include "sim/debug/signals.hpp"
#include "tests/sim/debug/plain_target.hpp"

namespace pmusim::test {
namespace {

using namespace debug;

struct Conversation {
    explicit Conversation(RegisterSet set = arm32_registers()) : target(std::move(set)) {}

    std::string send(const std::string& bytes) {
        session.receive(bytes);
        return session.take_output();
    }

    /// The body of the one reply.
    std::string ask(const std::string& packet) {
        const std::string output = send(framed(packet));
        std::string body = output.substr(2, output.find('#') - 2);
        REQUIRE(output == "+" + framed(body));
        return body;
    }

    PlainTarget target;
    Session session{target, [](const std::string& command) { return command; }, {1, to_gdb_signal(SIGTRAP)}};
};

TEST_CASE("gdb packets: damage is refused and a reply is repeated on request") {
    Conversation gdb;
    CHECK(gdb.send("$?#00") == "-");
    CHECK(gdb.send("$?#zz") == "-");
    CHECK(gdb.send("noise$unfinished$?#3").empty());
    CHECK(gdb.send("F") == "+$T05thread:1;#d7");
    CHECK(gdb.send("-") == "$T05thread:1;#d7");
    CHECK(gdb.ask("m" + std::string(longest_packet, '0') + "1000,1") == "E16");
    CHECK(gdb.ask("QStartNoAckMode") == "OK");
    CHECK(gdb.send("$?#00") == framed("E16"));
}

TEST_CASE("gdb packets: a malformed one gets an error and changes nothing") {
    const std::string packet = GENERATE(
        "m", "m1000", "m1000,", "m,1", "m-1,1", "m1000,1,", "m10000000000000000,1", "M1000,2:00", "M1000,1:0",
        "M1000,1:zz", "M1000,ffffffffffffffff:00", "X1000,1:}", "X1000,2:a", "p", "pfff", "P0", "P0=01",
        "P0=0102030405", "Pfff=01020304", "G", "G01020304", "g0", "Hg3", "Hgx", "Hc7", "T9", "Z", "Z0",
        "Z0,1000", "Z0,1000,4;X1,27", "Z2,0,ffffffffffffffff", "z0,,", "c1000x", "C", "C100", "Sx", "vCont",
        "vCont;", "vCont;t", "vCont;s:3", "vCont;c;", "qRcmd", "qRcmd,7", "Dx", "kill", "vKill",
        "qThreadExtraInfo,5", "qXfer:features:read:other.xml:0,10", "qXfer:auxv:read::0");
    CAPTURE(packet);
    Conversation gdb;
    const std::string registers = gdb.ask("g");
    CHECK(gdb.ask(packet) == "E16");
    CHECK(gdb.session.state() == Session::State::stopped);
    CHECK(gdb.session.resume_request().breakpoints.empty());
    CHECK(gdb.ask("g") == registers);
    CHECK(gdb.ask("m1000,2") == "0000");
}

TEST_CASE("gdb packets: an unknown one gets the empty reply") {
    const std::string packet = GENERATE("", "vMustReplyEmpty", "qCRC:1000,4", "qTStatus", "Z9,0,0", "\xff");
    CHECK(Conversation().ask(packet).empty());
}

TEST_CASE("gdb packets: memory is reached across pages and up to its end") {
    Conversation gdb;
    CHECK(gdb.ask("X1ffe,4:" + escaped("$#}*")) == "OK");
    CHECK(gdb.ask("m1ffd,6") == "0024237d2a00");
    CHECK(gdb.ask("M2fff,2:abcd") == "E0e");
    CHECK(gdb.ask("m2fff,10") == "ab");
    CHECK(gdb.ask("m3000,1") == "E0e");
    CHECK(gdb.ask("mffffffffffffffff,ffffffffffffffff") == "E0e");
    CHECK(gdb.ask("m1000,ffffffffffffffff").size() <= longest_packet);
    CHECK(gdb.ask("qXfer:exec-file:read::1,3") ==
          "ma}\x04"
          "b");
    CHECK(gdb.ask("qXfer:exec-file:read::ffffffffffffffff,3") == "l");
}

TEST_CASE("gdb packets: all registers can be moved from one thread to another") {
    Conversation gdb(arm64_registers());
    CHECK(gdb.ask("P1=0102030405060708") == "OK");
    CHECK(gdb.ask("P23=" + std::string(30, '0') + "7f") == "OK");
    const std::string registers = gdb.ask("g");
    CHECK(gdb.ask("Hg2") == "OK");
    CHECK(gdb.ask("g") != registers);
    CHECK(gdb.ask("G" + registers) == "OK");
    CHECK(gdb.target.registers(2).slots == gdb.target.registers(1).slots);
    CHECK(gdb.target.registers(2).slots[1] == 0x0807060504030201);
}

TEST_CASE("gdb packets: a 32-bit MIPS keeps its registers sign-extended and its floats in pairs") {
    Conversation gdb(mips_registers(32, std::endian::big, false));
    CHECK(gdb.ask("P2=80000001") == "OK");
    CHECK(gdb.ask("P26=00000002") == "OK");
    CHECK(gdb.ask("P27=00000003") == "OK");
    CHECK(gdb.ask("P0=00000001") == "E16");
    CHECK(gdb.target.registers(1).slots[2] == 0xffffffff80000001);
    CHECK(gdb.target.registers(1).slots[slot::first_vector] == 0x300000002);
}

TEST_CASE("gdb packets: a running target takes nothing but Ctrl-C") {
    Conversation gdb;
    CHECK(gdb.send(framed("vCont;s:2")) == "+");
    CHECK(gdb.session.resume_request().resumption_of(2).steps_from == 0);
    CHECK_FALSE(gdb.session.resume_request().resumes(1));
    CHECK(gdb.ask("M1000,1:01") == "E16");
    CHECK(gdb.session.state() == Session::State::running);
    gdb.send("\x03");
    CHECK(gdb.session.state() == Session::State::interrupted);
}

TEST_CASE("gdb packets: every mutation of a good one is answered or obeyed") {
    const std::vector<std::string> seeds = {"m1ff0,20",
                                            "M1000,2:0102",
                                            "X2ffe,2:ab",
                                            "P5=01020304",
                                            "p10",
                                            "Hg2",
                                            "Z2,1000,4",
                                            "vCont;S0b:2;c",
                                            "qRcmd,6869",
                                            "qThreadExtraInfo,2",
                                            "qXfer:features:read:target.xml:0,fff"};
    const std::string letters = "0123456789abcdef,:;=-}*xX\xff";
    Random random(1, "packets");
    Conversation gdb;
    for (unsigned round = 0; round < 3000; ++round) {
        std::string packet = seeds[random.below(seeds.size())];
        packet.replace(random.below(packet.size()), random.below(3), random.below(18),
                       letters[random.below(letters.size())]);
        CAPTURE(packet);
        const std::string output = gdb.send(framed(packet));
        if (gdb.session.state() == Session::State::running) {
            gdb.session.report_stop({1, to_gdb_signal(SIGTRAP)});
            gdb.session.take_output();
        } else {
            REQUIRE_THAT(output, Catch::StartsWith("+$"));
        }
    }
}

TEST_CASE("gdb packets: signals have gdb's numbers") {
    CHECK(to_gdb_signal(SIGBUS) == 10);
    CHECK(to_gdb_signal(SIGUSR1) == 30);
    CHECK(to_gdb_signal(32) == 77);
    CHECK(to_gdb_signal(34) == 46);
    CHECK(to_host_signal(20) == SIGCHLD);
    CHECK(to_host_signal(78) == 64);
    CHECK_FALSE(to_host_signal(to_gdb_signal(SIGSTKFLT)));
}

}  // namespace
}  // namespace pmusim::test
