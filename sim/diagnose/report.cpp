#include "sim/diagnose/report.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "host/text_table.hpp"
#include "sim/analysis/wording.hpp"
#include "sim/diagnose/facts.hpp"
#include "sim/output/json_report.hpp"

namespace pmusim::diagnose {
namespace {

using Json = nlohmann::ordered_json;

std::string_view name_of(Confidence confidence) {
    return confidence_names.at(static_cast<std::size_t>(confidence));
}

std::string paragraph(const std::string& label, const std::string& text) {
    return wrapped(label, printable_line(text));
}

std::string labelled(std::string_view label, const std::string& text) {
    return paragraph(fmt::format("    {:<12}", label), text);
}

std::string recording_summary(const Recording& recording) {
    Facts figures;
    figures.seconds("time", recording.seconds);
    std::string text = fmt::format("{}: {}", recording.file, counted(recording.records.samples, "sample"));
    text += recording.seconds > 0 ? " in " + figures.at("time").text : "";
    text += fmt::format(", by {}{}", recording.tool, recording.is_system_wide ? " on whole CPUs" : "");
    text += recording.architecture.empty() ? "" : ", " + recording.architecture;
    return text + (recording.kernel_release.empty() ? "" : ", kernel " + recording.kernel_release);
}

std::string events_table(const Recording& recording) {
    constexpr std::size_t most_rows = 16;
    std::vector<TextRow> rows = {
        {"Event", "Asked for", "Samples", "While running", "Clock", "Throttles", "Lost"}};
    std::size_t left_out = 0;
    for (const RecordedEvent& event : recording.events) {
        if (event.kind == EventKind::unsampled || rows.size() > most_rows) {
            left_out += event.kind == EventKind::unsampled ? 0 : 1;
            continue;
        }
        Facts figures;
        figures.amount("rate", event.running_rate);
        figures.hertz("clock", known_if(event.kind == EventKind::cycles, event.event_rate));
        rows.push_back(
            {printable_line(event.name),
             event.frequency != 0 ? grouped(event.frequency) + " Hz" : "1 in " + grouped(event.period),
             grouped(event.records.samples), event.running_rate ? figures.at("rate").text + " Hz" : "-",
             figures.at("clock").is_known ? figures.at("clock").text : "-", grouped(event.records.throttles),
             grouped(std::max(event.records.lost, event.records.lost_samples))});
    }
    return (rows.size() > 1 ? text_table("<>>>>>>", rows, "    ") : "") +
           (left_out > 0 ? fmt::format("    and {} more\n", grouped(left_out)) : "");
}

std::string finding_text(std::size_t number, const Finding& finding) {
    std::string text =
        paragraph(fmt::format(" {}. ", number),
                  fmt::format("{} ({}): {}.", finding.id, name_of(finding.confidence), finding.title));
    text += labelled("Seen", finding.text);
    for (const std::string& evidence : finding.evidence) {
        text += labelled("", evidence);
    }
    text += labelled("Effect", finding.effect);
    if (!finding.alternatives.empty()) {
        text += labelled("Also fits", fmt::format("{}", fmt::join(finding.alternatives, ", ")));
    }
    return text + labelled("Remedy", finding.advice) + "\n";
}

std::string replay_text(const Replay& replay) {
    std::string text = " Replay\n" + paragraph("    ", replay.text);
    const bool has_pair = std::ranges::any_of(
        replay.figures, [](const Replay::Figure& figure) { return !figure.without_fault.empty(); });
    std::vector<TextRow> rows = {has_pair ? TextRow{"", "Your board", "With the fault", "Without it"}
                                          : TextRow{"", "Your board", "Simulated", ""}};
    for (const Replay::Figure& figure : replay.figures) {
        rows.push_back({printable_line(figure.name), printable_line(figure.board),
                        printable_line(figure.with_fault), printable_line(figure.without_fault)});
    }
    text += replay.figures.empty() ? "" : "\n" + text_table("<>>>", rows, "    ");
    return text + (replay.command.empty() ? "" : "\n    " + printable_line(replay.command) + "\n") + "\n";
}

template <typename Value>
Json or_null(const std::optional<Value>& value) {
    return value ? Json(*value) : Json();
}

Json or_null(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

/// A count is an integer wherever it is a whole number that fits, as in the report of a run.
Json number_json(double value) {
    return value == std::trunc(value) && std::abs(value) < 0x1p63 ? Json(static_cast<i64>(value))
                                                                  : Json(value);
}

void add_records(Json& json, const RecordCounts& records) {
    json["records"] = {{"sample", records.samples},
                       {"throttle", records.throttles},
                       {"unthrottle", records.unthrottles},
                       {"lost", records.lost_chunks}};
    json["dropped_records"] = records.lost;
    json["lost_samples"] = records.lost_samples;
}

Json event_json(const RecordedEvent& event) {
    Json by_cpu = Json::array();
    for (const auto& [cpu, samples] : event.samples_by_cpu) {
        by_cpu.push_back({{"cpu", cpu}, {"samples", samples}});
    }
    return {{"name", event.name},
            {"frequency", event.frequency},
            {"period", event.period},
            {"samples", event.records.samples},
            {"throttles", event.records.throttles},
            {"weight", number_json(event.weight)},
            {"running_rate", or_null(event.running_rate)},
            {"event_rate", or_null(event.event_rate)},
            {"by_cpu", by_cpu}};
}

Json recording_json(const Recording& recording) {
    Json json = {{"file", recording.file},
                 {"tool", recording.tool},
                 {"architecture", or_null(recording.architecture)},
                 {"kernel", or_null(recording.kernel_release)},
                 {"command", recording.command_line},
                 {"system_wide", recording.is_system_wide},
                 {"seconds", recording.seconds},
                 {"damage", or_null(recording.damage)}};
    add_records(json, recording.records);
    Json& events = json["events"] = Json::array();
    for (const RecordedEvent& event : recording.events) {
        events.push_back(event_json(event));
    }
    return json;
}

Json counts_json(const Observations& observations) {
    constexpr std::array statuses = {"counted", "not counted", "not supported"};
    Json counts = Json::array();
    const auto add = [&](const StatRun& run, const std::string& place) {
        for (const Count& count : run.counts) {
            const bool is_counted = count.status == Count::Status::counted;
            counts.push_back({{"name", count.name},
                              {"status", statuses.at(static_cast<std::size_t>(count.status))},
                              {"count", number_json(count.value)},
                              {"running_share", count.running_share.value_or(is_counted ? 1 : 0)},
                              {"place", or_null(count.place.empty() ? place : count.place)},
                              {"interval_end", or_null(count.interval_end)}});
        }
    };
    for (const StatRun& run : observations.stats) {
        add(run, "");
    }
    for (const ProbeRun& run : observations.probe) {
        add(run.stat, fmt::format("CPU{}", run.cpu));
    }
    return counts;
}

Json finding_json(const Finding& finding) {
    return {{"id", finding.id},
            {"variant", or_null(finding.variant)},
            {"confidence", name_of(finding.confidence)},
            {"fault", finding.is_fault},
            {"title", finding.title},
            {"text", finding.text},
            {"evidence", finding.evidence},
            {"effect", finding.effect},
            {"advice", finding.advice},
            {"alternatives", finding.alternatives},
            {"cpus", finding.cpus},
            {"recording_index", or_null(finding.recording)},
            {"event_index", or_null(finding.event)},
            {"moment_seconds", or_null(finding.moment)}};
}

Json replay_json(const Replay& replay) {
    Json figures = Json::array();
    for (const Replay::Figure& figure : replay.figures) {
        figures.push_back({{"name", figure.name},
                           {"board", figure.board},
                           {"with_fault", figure.with_fault},
                           {"without_fault", figure.without_fault}});
    }
    return {{"options", replay.options},
            {"reproduced", replay.reproduced},
            {"finding", or_null(replay.finding)},
            {"command", replay.command},
            {"text", replay.text},
            {"figures", figures}};
}

}  // namespace

std::vector<std::string> evidence_summary(const Observations& observations) {
    std::vector<std::string> parts;
    const auto add = [&](std::size_t number, std::string_view noun, std::string_view rest = "") {
        if (number > 0) {
            parts.push_back(counted(number, noun).append(rest));
        }
    };
    std::size_t counts = 0;
    for (const StatRun& run : observations.stats) {
        counts += run.counts.size();
    }
    add(observations.probe.size(), "run", " of the probe");
    add(counts, "row", " of perf stat");
    add(observations.messages.size(), "message");
    add(observations.interrupts.size(), "table", " of interrupts");
    add(observations.sysctls.size(), "sysctl");
    add(observations.cpus.size(), "CPU description");
    add(observations.sysfs_pmus ? 1 : 0, "list", " of PMUs");
    add(observations.has_whole_boot_log ? 1 : 0, "whole boot log");
    add(observations.tree ? 1 : 0, "device tree");

    std::vector<std::string> lines;
    std::ranges::transform(observations.recordings, std::back_inserter(lines), recording_summary);
    if (!parts.empty()) {
        lines.push_back(fmt::format("{}", fmt::join(parts, ", ")));
    }
    return lines;
}

std::string diagnosis_text(const Observations& observations, const Diagnosis& diagnosis) {
    std::string text = "\n" + paragraph(" ", diagnosis.verdict) + "\n";
    const std::vector<std::string> summary = evidence_summary(observations);
    for (std::size_t index = 0; index < summary.size(); ++index) {
        text += paragraph(" Read ", summary[index]);
        text += (index < observations.recordings.size() ? events_table(observations.recordings[index]) : "") +
                "\n";
    }
    for (std::size_t index = 0; index < diagnosis.findings.size(); ++index) {
        text += finding_text(index + 1, diagnosis.findings[index]);
    }
    for (const NextStep& step : diagnosis.next_steps) {
        text += fmt::format(" Next: {}\n{}\n", step.command, paragraph("    ", step.why));
    }
    return text + (diagnosis.replay ? replay_text(*diagnosis.replay) : "");
}

Json diagnosis_json(const Observations& observations, const Diagnosis& diagnosis) {
    Json recordings = Json::array();
    std::ranges::transform(observations.recordings, std::back_inserter(recordings), recording_json);
    Json findings = Json::array();
    std::ranges::transform(diagnosis.findings, std::back_inserter(findings), finding_json);
    Json steps = Json::array();
    for (const NextStep& step : diagnosis.next_steps) {
        steps.push_back({{"command", step.command}, {"why", step.why}});
    }
    Json json = {{"format", report_format},  {"verdict", diagnosis.verdict},
                 {"recordings", recordings}, {"counts", counts_json(observations)},
                 {"findings", findings},     {"next_steps", steps}};
    if (diagnosis.replay) {
        json["replay"] = replay_json(*diagnosis.replay);
    }
    return json;
}

}  // namespace pmusim::diagnose
