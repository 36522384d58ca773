// This file reads the archive that configs/probe.sh packs. docs/reference/evidence.md lists its files.

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <archive.h>
#include <archive_entry.h>

#include "base/error.hpp"
#include "host/numbers.hpp"
#include "sim/diagnose/device_tree.hpp"
#include "sim/diagnose/readers.hpp"

namespace pmusim::diagnose {
namespace {

constexpr u64 most_unpacked_bytes = u64{128} << 20;
constexpr std::size_t most_entries = 20'000;
constexpr std::size_t longest_path = 512;
constexpr u64 most_cpus = 8192;
constexpr std::array<std::string_view, 3> mode_names = {"count", "frequency", "period"};

/// The keys are the paths below the folder "probe".
using Files = std::map<std::string, std::string, std::less<>>;

bool is_tar_or_gzip(std::string_view bytes) {
    constexpr std::size_t magic_offset = 257;
    return bytes.starts_with("\x1f\x8b") ||
           (bytes.size() > magic_offset && bytes.substr(magic_offset).starts_with("ustar"));
}

/// Returns nothing if the bytes are no tar archive.
std::optional<Files> unpack(std::string_view bytes, const std::string& name) {
    const std::unique_ptr<archive, int (*)(archive*)> owner(archive_read_new(), archive_read_free);
    archive* const reader = owner.get();
    archive_read_support_filter_gzip(reader);
    archive_read_support_format_tar(reader);
    if (archive_read_open_memory(reader, bytes.data(), bytes.size()) != ARCHIVE_OK) {
        return std::nullopt;
    }
    const auto damaged = [&] {
        const char* reason = archive_error_string(reader);
        return Error("{} is a damaged archive ({}); copy it again, as a binary file", name,
                     reason != nullptr ? reason : "it ends early");
    };
    Files files;
    u64 unpacked = 0;
    archive_entry* entry = nullptr;
    for (std::size_t count = 0;; ++count) {
        const int status = archive_read_next_header(reader, &entry);
        if (status == ARCHIVE_EOF) {
            return files;
        }
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
            throw damaged();
        }
        const u64 size = std::min<u64>(archive_entry_size(entry), most_unpacked_bytes + 1);
        unpacked += size;
        if (count > most_entries ||
            std::max<u64>(unpacked, archive_filter_bytes(reader, 0)) > most_unpacked_bytes) {
            throw Error(
                "{} holds far more than the probe packs; give the probe's archive, or unpack this one", name);
        }
        // The folder may have been unpacked, and packed again inside another.
        const char* stored = archive_entry_pathname(entry);
        const std::string path = std::string("/").append(stored != nullptr ? stored : "");
        constexpr std::string_view folder = "/probe/";
        const std::size_t start = path.rfind(folder);
        if (start == std::string::npos || path.size() > longest_path ||
            archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr) {
            continue;
        }
        std::string content(size, '\0');
        if (std::cmp_not_equal(archive_read_data(reader, content.data(), size), size)) {
            throw damaged();
        }
        files[path.substr(start + folder.size())] = std::move(content);
    }
}

std::vector<TreeNode> tree_nodes(const Files& files) {
    constexpr std::string_view folder = "tree/";
    // An archive has its files in any order. This one puts a node after its parent, and cpu@2 before cpu@10.
    const auto order = [](std::string_view one, std::string_view other) {
        return std::pair(one.size(), one) < std::pair(other.size(), other);
    };
    std::vector<Files::const_pointer> properties;
    std::map<std::string_view, std::size_t, decltype(order)> indices;
    for (const auto& file : files) {
        const std::string_view path = file.first;
        if (path.starts_with(folder) && std::cmp_less(std::ranges::count(path, '/'), deepest_tree_node)) {
            properties.push_back(&file);
            for (std::size_t end = path.find('/'); end != std::string_view::npos;
                 end = path.find('/', end + 1)) {
                indices[path.substr(0, end)] = 0;
            }
        }
    }
    std::vector<TreeNode> nodes;
    for (auto& [path, index] : indices) {
        index = nodes.size();
        const std::size_t slash = path.rfind('/');
        nodes.push_back({path.substr(slash + 1), indices.at(path.substr(0, slash)), {}});
    }
    for (const Files::const_pointer file : properties) {
        const std::string_view path = file->first;
        const std::size_t slash = path.rfind('/');
        nodes[indices.at(path.substr(0, slash))].properties[path.substr(slash + 1)] = file->second;
    }
    return nodes;
}

/// Adds up the user and system time in the output of the shell's `times`, such as "0m0.990s 0m0.010s".
double shell_seconds(const std::string& times) {
    std::istringstream text(times);
    double total = 0;
    for (unsigned part = 0; part < 2; ++part) {
        unsigned minutes = 0;
        double seconds = 0;
        char unit = 0;
        if (!(text >> minutes >> unit >> seconds >> unit) || seconds < 0 || seconds > 60) {
            return 0;
        }
        total += 60.0 * minutes + seconds;
    }
    return total;
}

InterruptTable growth(const InterruptTable& before, InterruptTable after) {
    std::map<std::string_view, const InterruptRow*> earlier;
    for (const InterruptRow& row : before.rows) {
        earlier[row.label] = &row;
    }
    for (InterruptRow& row : after.rows) {
        if (const auto old = earlier.find(row.label); old != earlier.end() && before.cpus == after.cpus) {
            // The kernel's counts have 32 bits.
            std::ranges::transform(row.counts, old->second->counts, row.counts.begin(),
                                   [](u64 now, u64 then) { return static_cast<u32>(now - then); });
        }
    }
    return after;
}

class ProbeReader {
public:
    ProbeReader(Files files, const std::string& name) : files_(std::move(files)), name_(name) {
        constexpr std::size_t longest_list = 100'000;
        std::istringstream lines(file("system").substr(0, longest_list));
        for (std::string key, value; std::getline(lines, key, '=') && std::getline(lines, value);) {
            if (key != "run") {
                system_[key] = value;
            } else if (std::ranges::count(runs_, value) == 0 && files_.contains(value + ".txt")) {
                runs_.push_back(value);
            }
        }
    }

    void read(Observations& into) {
        if (!system_.contains("format")) {
            throw Error("{} is not an archive of the probe; unpack it, and give the files in it", name_);
        }
        if (number("format") != 1) {
            throw Error("{} is from another version of the probe; run the script of this 'pmusim probe'",
                        name_);
        }
        for (const char* part : {"settings", "log", "interrupts"}) {
            read_text(file(part), name_, into);
        }
        into.is_root = system_["uid"] == "0";
        into.architecture = system_["architecture"];
        into.kernel_release = system_["kernel_release"];
        if (const std::vector<TreeNode> nodes = tree_nodes(files_); !nodes.empty()) {
            // The probe looks through the whole tree for PMUs, so this excerpt does prove one absent.
            into.tree = describe_tree(nodes);
            into.board_model = into.tree->model;
        }
        for (const std::string& run : runs_) {
            into.probe.push_back(read_run(run));
        }
    }

private:
    const std::string& file(const std::string& path) const {
        static const std::string nothing;
        const auto found = files_.find(path);
        return found != files_.end() ? found->second : nothing;
    }

    u64 number(const std::string& key) { return parse_digits(system_[key], 10).value_or(0); }

    Observations text_of(const std::string& path) const {
        Observations observations;
        read_text(file(path), name_, observations);
        return observations;
    }

    /// `stem` is a mode and a CPU, such as "period-3".
    ProbeRun read_run(const std::string& stem) {
        const std::size_t dash = stem.find('-');
        const auto* const mode = std::ranges::find(mode_names, stem.substr(0, dash));
        const std::optional<u64> cpu = parse_digits(stem.substr(dash + 1), 10);
        if (mode == mode_names.end() || !cpu || *cpu >= most_cpus) {
            throw Error("{} is a damaged archive: it lists an unknown run; run the probe again", name_);
        }
        Observations output = text_of(stem + ".txt");
        ProbeRun run{.cpu = static_cast<unsigned>(*cpu),
                     .mode = static_cast<ProbeRun::Mode>(mode - mode_names.begin()),
                     .busy_seconds = shell_seconds(file(stem + ".times")),
                     .succeeded = file(stem + ".status") == "0\n",
                     .messages = std::move(output.messages)};
        // When several CPUs shared a turn, the interrupts cannot be put down to one of them.
        const Observations after = text_of(stem + ".after");
        if (number("together") == 1 && !after.interrupts.empty()) {
            const Observations before = text_of(stem + ".before");
            run.interrupts = growth(before.interrupts.empty() ? InterruptTable() : before.interrupts[0],
                                    after.interrupts[0]);
        }
        if (run.mode != ProbeRun::Mode::count) {
            run.rate = number(std::string(*mode));
            read_samples(stem + ".data", run);
        } else if (!output.stats.empty()) {
            run.stat = std::move(output.stats[0]);
        }
        return run;
    }

    void read_samples(const std::string& path, ProbeRun& run) const {
        // A run without its recording must not pass for one that got no samples.
        run.succeeded = run.succeeded && files_.contains(path);
        if (run.succeeded) {
            run.recording = read_recording(file(path), name_ + ": " + path);
            run.records = run.recording->records;
            run.sampled_event = run.recording->events.empty() ? "" : run.recording->events[0].name;
        }
    }

    Files files_;
    const std::string& name_;
    std::map<std::string, std::string> system_;
    std::vector<std::string> runs_;
};

}  // namespace

bool read_probe_archive(std::string_view bytes, const std::string& name, Observations& into) {
    std::optional<Files> files = is_tar_or_gzip(bytes) ? unpack(bytes, name) : std::nullopt;
    if (files) {
        ProbeReader(std::move(*files), name).read(into);
    }
    return files.has_value();
}

}  // namespace pmusim::diagnose
