#include "sim/output/profile_report.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "host/text_table.hpp"

namespace pmusim {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view indent = "  ";

Json histogram_json(const Histogram& histogram) {
    Json bins = Json::array();
    for (const Histogram::Bin& bin : histogram.bins) {
        bins.push_back({{"least", bin.least}, {"most", bin.most}, {"samples", bin.samples}});
    }
    return {{"least", histogram.least}, {"most", histogram.most}, {"mean", histogram.mean}, {"bins", bins}};
}

// Readers that hold numbers as doubles would round an address.
Json place_json(const CodePlace& place) {
    return {{"function", place.function}, {"offset", place.offset}, {"pc", fmt::format("{:#x}", place.pc)}};
}

Json skid_json(const Skid& skid) {
    Json paths = Json::array();
    for (const SkidPath& path : skid.paths) {
        paths.push_back({{"overflow", place_json(path.overflow)},
                         {"sampled", place_json(path.sampled)},
                         {"samples", path.samples}});
    }
    return {{"samples", skid.samples},
            {"in_another_function", skid.in_another_function},
            {"before_overflow", skid.before_overflow},
            {"instructions", histogram_json(skid.instructions)},
            {"cycles", histogram_json(skid.cycles)},
            {"paths", paths}};
}

std::string percentage(double share) {
    return fmt::format("{:.2f}%", share * per_cent);
}

double share_of(u64 part, u64 whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
}

TextRow share_row(const EventProfile& profile, const FunctionShare& share) {
    const double truth = profile.true_share(share);
    const double sampled = profile.sampled_share(share);
    return {percentage(truth),
            percentage(sampled),
            fmt::format("{:+.2f}", (sampled - truth) * per_cent),
            grouped(share.true_count),
            grouped(share.samples),
            printable(share.function.object),
            printable(share.function.name)};
}

std::string function_table(const EventProfile& profile) {
    constexpr double least_share_shown = 0.005;
    std::vector<TextRow> rows = {{"true", "sampled", "error", "true count", "samples", "object", "function"}};
    FunctionShare rest;
    std::size_t hidden = 0;
    for (const FunctionShare& share : profile.functions) {
        if (std::max(profile.true_share(share), profile.sampled_share(share)) >= least_share_shown) {
            rows.push_back(share_row(profile, share));
            continue;
        }
        ++hidden;
        rest.true_count += share.true_count;
        rest.samples += share.samples;
        rest.sampled_count += share.sampled_count;
    }
    if (hidden > 0) {
        rest.function.name = fmt::format("({} more, under {}% each)", hidden, least_share_shown * per_cent);
        rows.push_back(share_row(profile, rest));
    }
    return text_table(">>>>><<", rows, indent);
}

std::string histogram_table(std::string_view unit, const Histogram& histogram, u64 samples) {
    constexpr double longest_bar = 40;
    std::vector<TextRow> rows = {{std::string(unit), "samples",
                                  fmt::format("from {} to {}, mean {:.1f}", grouped(histogram.least),
                                              grouped(histogram.most), histogram.mean)}};
    for (const Histogram::Bin& bin : histogram.bins) {
        if (bin.samples > 0) {
            const auto bar =
                static_cast<std::size_t>(std::ceil(share_of(bin.samples, samples) * longest_bar));
            rows.push_back({bin.least == bin.most
                                ? grouped(bin.least)
                                : fmt::format("{}-{}", grouped(bin.least), grouped(bin.most)),
                            grouped(bin.samples), std::string(bar, '#')});
        }
    }
    return text_table(">><", rows, indent);
}

std::string place_text(const CodePlace& place) {
    return printable(place.function) + (place.offset == 0 ? "" : fmt::format("+{:#x}", place.offset));
}

std::string path_table(const Skid& skid) {
    constexpr std::size_t most_paths = 5;
    std::vector<TextRow> rows = {{"samples", "overflowed at", "sampled at"}};
    for (const SkidPath& path : std::span(skid.paths).first(std::min(skid.paths.size(), most_paths))) {
        rows.push_back({grouped(path.samples), place_text(path.overflow), place_text(path.sampled)});
    }
    return text_table("><<", rows, indent);
}

std::string skid_summary(const std::string& event, const Skid& skid) {
    std::string text;
    if (skid.samples > 0) {
        text = fmt::format("Skid of '{}': {} of {} samples landed outside the function of their overflow\n\n",
                           event, percentage(share_of(skid.in_another_function, skid.samples)),
                           grouped(skid.samples)) +
               histogram_table("instructions", skid.instructions, skid.samples) + "\n" +
               histogram_table("cycles", skid.cycles, skid.samples) + "\n" + path_table(skid) + "\n";
    }
    if (skid.before_overflow > 0) {
        text += fmt::format("{}Samples whose counter overflowed inside the exception that took them: {}\n\n",
                            indent, grouped(skid.before_overflow));
    }
    return text;
}

}  // namespace

Json function_json(const EventProfile& profile, const FunctionShare& share) {
    return {{"function", share.function.name},
            {"object", share.function.object},
            {"level", share.function.level == Level::user ? "user" : "kernel"},
            {"true_count", share.true_count},
            {"true_share", profile.true_share(share)},
            {"samples", share.samples},
            {"sampled_count", share.sampled_count},
            {"sampled_share", profile.sampled_share(share)},
            {"overflows", share.overflows}};
}

void add_profile(Json& event, const EventProfile& profile, std::size_t most_functions) {
    std::vector<std::size_t> kept(profile.functions.size());
    std::iota(kept.begin(), kept.end(), 0);
    if (kept.size() > most_functions) {
        const auto rank = [&](std::size_t index) {
            const FunctionShare& share = profile.functions[index];
            return std::pair(-std::max(profile.true_share(share), profile.sampled_share(share)), index);
        };
        std::ranges::nth_element(kept, kept.begin() + static_cast<std::ptrdiff_t>(most_functions), {}, rank);
        kept.resize(most_functions);
        std::ranges::sort(kept);
    }
    Json functions = Json::array();
    for (const std::size_t index : kept) {
        functions.push_back(function_json(profile, profile.functions[index]));
    }
    event["profile"] = std::move(functions);
    event["skid"] = skid_json(profile.skid);
}

std::string truth_summary(const RunPlan& plan, const RunResult& result) {
    std::string text;
    for (std::size_t index = 0; index < result.profiles.size(); ++index) {
        const std::string event = printable(plan.measurement.events[index].name);
        const EventProfile& profile = result.profiles[index];
        text += fmt::format("True and sampled profile of '{}':\n\n", event) + function_table(profile) + "\n" +
                skid_summary(event, profile.skid);
    }
    return text;
}

}  // namespace pmusim
