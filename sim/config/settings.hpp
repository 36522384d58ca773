#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/clock.hpp"
#include "base/random.hpp"

namespace pmusim {

struct Bounds {
    u64 least = 0;
    u64 most = never;
};

/// Settings by dotted key, each with the place that it came from. Reading checks type and range, and every
/// failure is an Error that names the place and the key.
class Settings {
public:
    using Scalar = std::variant<bool, i64, double, std::string>;

    struct Entry {
        /// One, unless it is a list.
        std::vector<Scalar> values;
        bool is_list = false;
        /// As TOML.
        std::string text;
        std::string origin;
        /// It is from a user's file or from --set, and not built in.
        bool is_users = false;
    };

    /// Replaces what was there.
    void set(const std::string& key, Entry entry) { entries_[key] = std::move(entry); }
    void override_with(const Settings& other);
    void erase(const std::string& key) { entries_.erase(key); }
    /// Names the whole in a message about a missing key.
    void set_name(std::string name) { name_ = std::move(name); }

    bool has(const std::string& key);
    /// The names of what a table holds, in order.
    std::vector<std::string> children(const std::string& table) const;
    /// The keys of the tables of an array of tables, in order.
    std::vector<std::string> elements(const std::string& array) const;

    bool flag(const std::string& key);
    std::string text(const std::string& key);
    u64 integer(const std::string& key, Bounds bounds = {});
    u64 power_of_two(const std::string& key, Bounds bounds);
    /// A number that may have decimals, in `unit`s. The bounds are of the number as written.
    u64 scaled(const std::string& key, u64 unit, Bounds bounds);
    double number(const std::string& key);
    Probability probability(const std::string& key);
    std::vector<std::string> texts(const std::string& key);
    std::vector<u64> integers(const std::string& key, Bounds bounds = {});
    std::vector<double> numbers(const std::string& key);

    /// The value is one of `names`, which are in the order of the enumeration.
    template <typename Enum>
    Enum choice(const std::string& key, const std::vector<std::string_view>& names) {
        return static_cast<Enum>(index_among(key, text(key), names));
    }
    std::size_t index_among(const std::string& key, const std::string& value,
                            std::span<const std::string_view> names) const;

    /// Accepts a table that has no bearing on this run.
    void pass_over(const std::string& table);
    /// Throws if there is a key that nothing has read. A user's choice may leave built-in ones without a use.
    void reject_unread() const;
    /// If the value is built in, the message also names those of the user's that it may not go with.
    [[noreturn]] void reject(const std::string& key, std::string_view reason) const;
    /// "FILE:LINE: KEY", for a fault that shows only later.
    std::string place_of(const std::string& key) const;

    const std::map<std::string, Entry>& entries() const { return entries_; }
    std::string to_toml() const;

private:
    [[noreturn]] void reject_missing(const std::string& key) const;
    std::string suspects_for(const std::string& key, std::string_view reason) const;
    const std::vector<Scalar>& values(const std::string& key, bool is_list, std::string_view expected);
    double to_number(const std::string& key, const Scalar& value) const;
    u64 to_integer(const std::string& key, const Scalar& value, Bounds bounds) const;
    std::string to_text(const std::string& key, const Scalar& value) const;

    std::string name_;
    std::map<std::string, Entry> entries_;
    std::set<std::string> asked_;
    /// The user's keys, in the order of their reading.
    std::vector<std::string> users_read_;
};

}  // namespace pmusim
