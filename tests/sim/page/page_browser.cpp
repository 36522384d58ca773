#include "tests/sim/page/page_browser.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.hpp"

namespace pmusim::test {
namespace {

using Json = nlohmann::json;

/// Chromium reads commands from the first of these descriptors, and writes to the second.
constexpr int command_descriptor = 3;
constexpr int reply_descriptor = 4;

std::array<int, 2> make_pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        throw Error("cannot make a pipe: {}", std::strerror(errno));
    }
    return ends;
}

pid_t start_chromium(const Scratch& scratch, int commands, int replies) {
    std::vector<std::string> arguments = {"chromium",
                                          "--headless",
                                          "--remote-debugging-pipe",
                                          "--disable-gpu",
                                          "--disable-dev-shm-usage",
                                          "--disable-quic",
                                          "--no-first-run",
                                          "--disable-background-networking",
                                          "--disable-component-update",
                                          "--disable-sync",
                                          "--no-proxy-server",
                                          "--host-resolver-rules=MAP * ~NOTFOUND",
                                          "--user-data-dir=" + scratch.path("profile")};
    // Chromium does not start as root with its sandbox.
    if (geteuid() == 0) {
        arguments.emplace_back("--no-sandbox");
    }
    std::vector<char*> argv(arguments.size() + 1);
    std::ranges::transform(arguments, argv.begin(), [](std::string& argument) { return argument.data(); });

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, commands, command_descriptor);
    posix_spawn_file_actions_adddup2(&actions, replies, reply_descriptor);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, scratch.write("chromium.log", "").c_str(),
                                     O_WRONLY, 0);
    setenv("HOME", scratch.folder().c_str(), 1);
    pid_t process = 0;
    const int failure = posix_spawnp(&process, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0) {
        throw Error("cannot run chromium: {}", std::strerror(failure));
    }
    return process;
}

}  // namespace

Browser::Browser(const Scratch& scratch) : scratch_(scratch) {
    const std::array commands = make_pipe();
    const std::array replies = make_pipe();
    process_ = start_chromium(scratch, commands[0], replies[1]);
    close(commands[0]);
    close(replies[1]);
    commands_ = fdopen(commands[1], "w");
    replies_ = fdopen(replies[0], "r");

    const Json tab = call("Target.createTarget", {{"url", "about:blank"}});
    session_ =
        call("Target.attachToTarget", {{"targetId", tab.at("targetId")}, {"flatten", true}}).at("sessionId");
    for (const char* method : {"Page.enable", "Runtime.enable", "Log.enable"}) {
        call(method);
    }
    call("Page.addScriptToEvaluateOnNewDocument",
         {{"source", read_file(source_path("tests/sim/page/page_probe.js"))}});
    resize(1280);
}

// Chromium ends when its pipe of commands is closed.
Browser::~Browser() {
    std::fclose(commands_);
    waitpid(process_, nullptr, 0);
    std::fclose(replies_);
}

Json Browser::next_message() {
    std::string text;
    for (int letter = 0; (letter = std::fgetc(replies_)) != '\0';) {
        if (letter == EOF) {
            throw Error("chromium ended:\n{}", read_file(scratch_.path("chromium.log")));
        }
        text += static_cast<char>(letter);
    }
    Json message = Json::parse(text);
    const std::string& event = events_.emplace_back(message.value("method", ""));
    if (event == "Runtime.exceptionThrown" || event == "Runtime.consoleAPICalled" ||
        event == "Log.entryAdded") {
        complaints_.push_back(text);
    }
    return message;
}

Json Browser::call(const std::string& method, const Json& parameters) {
    Json command = {{"id", ++last_id_}, {"method", method}, {"params", parameters}};
    if (!session_.empty()) {
        command["sessionId"] = session_;
    }
    const std::string text = command.dump();
    std::fwrite(text.c_str(), 1, text.size() + 1, commands_);
    std::fflush(commands_);
    Json reply = next_message();
    while (reply.value("id", 0) != last_id_) {
        reply = next_message();
    }
    if (reply.contains("error") || reply["result"].contains("exceptionDetails")) {
        throw Error("{} gave {}", text, reply.dump());
    }
    return reply["result"];
}

void Browser::wait_for(const std::string& event) {
    while (std::ranges::count(events_, event) == 0) {
        next_message();
    }
    settle();
}

// Charts take their size in the frame after a change, and are drawn in the next.
void Browser::settle() {
    value(
        "(async () => { for (let frame = 0; frame < 3; ++frame) await new Promise(requestAnimationFrame); "
        "})()");
}

Json Browser::value(const std::string& expression) {
    const Json reply = call("Runtime.evaluate",
                            {{"expression", expression}, {"returnByValue", true}, {"awaitPromise", true}});
    return reply.at("result").value("value", Json());
}

void Browser::open(const std::string& name) {
    events_.clear();
    const bool is_new_document =
        call("Page.navigate", {{"url", "file://" + scratch_.path(name)}}).contains("loaderId");
    wait_for(is_new_document ? "Page.loadEventFired" : "Page.navigatedWithinDocument");
}

void Browser::reload() {
    events_.clear();
    call("Page.reload");
    wait_for("Page.loadEventFired");
}

void Browser::go(int steps) {
    const Json history = call("Page.getNavigationHistory");
    const Json& entry = history.at("entries").at(history.at("currentIndex").get<int>() + steps);
    // Leaving the page would give another event than the one that is waited for.
    if (!entry.at("url").get<std::string>().starts_with("file://" +
                                                        value("location.pathname").get<std::string>())) {
        throw Error("going {} steps leaves the page, for {}", steps, entry.at("url").dump());
    }
    events_.clear();
    call("Page.navigateToHistoryEntry", {{"entryId", entry.at("id")}});
    wait_for("Page.navigatedWithinDocument");
}

void Browser::resize(int width) {
    call("Emulation.setDeviceMetricsOverride",
         {{"width", width}, {"height", 800}, {"deviceScaleFactor", 1}, {"mobile", false}});
    settle();
}

void Browser::set_dark(bool dark) {
    const Json scheme = {{"name", "prefers-color-scheme"}, {"value", dark ? "dark" : "light"}};
    call("Emulation.setEmulatedMedia", {{"features", Json::array({scheme})}});
    settle();
}

void Browser::mouse(const std::string& type, const Json& point) {
    call("Input.dispatchMouseEvent",
         {{"type", type}, {"x", point.at("x")}, {"y", point.at("y")}, {"button", "left"}, {"clickCount", 1}});
}

void Browser::click(const std::string& point) {
    drag(point, point);
}

void Browser::drag(const std::string& from, const std::string& to) {
    const Json start = value(from);
    const Json end = value(to);
    mouse("mousePressed", start);
    mouse("mouseReleased", end);
    settle();
}

void Browser::press_key(const std::string& key, int code) {
    for (const char* type : {"rawKeyDown", "keyUp"}) {
        call("Input.dispatchKeyEvent", {{"type", type}, {"key", key}, {"windowsVirtualKeyCode", code}});
    }
    settle();
}

}  // namespace pmusim::test
