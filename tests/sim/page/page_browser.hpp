#pragma once

#include <cstdio>

#include <nlohmann/json.hpp>

#include "tests/support/command.hpp"

namespace pmusim::test {

/// Drives one tab of a headless Chromium by the DevTools protocol over a pair of pipes. Every page in it has
/// the functions of page_probe.js. Each action returns once the page has been drawn again.
class Browser {
public:
    using Json = nlohmann::json;

    explicit Browser(const Scratch& scratch);
    ~Browser();
    Browser(const Browser&) = delete;
    Browser& operator=(const Browser&) = delete;

    /// Opens a file of the scratch folder. `name` may end in a fragment.
    void open(const std::string& name);
    void reload();
    /// Moves through the history as the browser's buttons do: -1 is Back and 1 is Forward.
    void go(int steps);
    void resize(int width);
    void set_dark(bool dark);

    /// Returns the value of a JavaScript expression.
    Json value(const std::string& expression);
    /// Clicks at `point`, which is an expression for an object with the x and y of a place in the window.
    void click(const std::string& point);
    void drag(const std::string& from, const std::string& to);
    void press_key(const std::string& key, int code);

    /// Returns the exceptions and console messages. The page's policy forbids every request, so an attempt at
    /// one is listed too.
    const std::vector<std::string>& complaints() const { return complaints_; }

private:
    Json call(const std::string& method, const Json& parameters = Json::object());
    Json next_message();
    void wait_for(const std::string& event);
    void mouse(const std::string& type, const Json& point);
    void settle();

    const Scratch& scratch_;
    pid_t process_ = 0;
    std::FILE* commands_ = nullptr;
    std::FILE* replies_ = nullptr;
    int last_id_ = 0;
    std::string session_;
    /// These events have arrived since the last navigation began.
    std::vector<std::string> events_;
    std::vector<std::string> complaints_;
};

}  // namespace pmusim::test
