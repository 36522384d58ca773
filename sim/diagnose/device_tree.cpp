#include "sim/diagnose/device_tree.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>

#include <libfdt.h>

#include "base/error.hpp"
#include "interrupts/gic_registers.hpp"
#include "sim/diagnose/readers.hpp"

namespace pmusim::diagnose {
namespace {

/// This is arm64 Linux's limit.
constexpr std::size_t largest_tree = std::size_t{2} << 20;
constexpr std::size_t longest_name = 64;
constexpr std::size_t most_strings = 16;
constexpr std::size_t most_other_users = 64;

/// The `compatible` of a CPU's PMU starts with one of these, and has "pmu" in it. Power management units and
/// the PMUs of buses have that word too.
constexpr std::string_view cpu_pmu_prefixes[] = {
    "arm,arm",        "arm,cortex-",   "arm,neoverse-", "arm,c1-",          "arm,rainier",   "apple,",
    "qcom,krait",     "qcom,scorpion", "qcom,kryo",     "qcom,oryon",       "nvidia,denver", "nvidia,carmel",
    "cavium,thunder", "brcm,vulcan",   "apm,potenza",   "samsung,mongoose", "riscv,pmu"};

/// A controller with one of these in its `compatible` is a GIC, or sits before one and numbers lines as it
/// does.
constexpr std::string_view gic_marks[] = {"gic", "-gpc", "wugen", "-ictlr", "sysirq", "crossbar"};
/// Each CPU has its own copy of the lines of these controllers.
constexpr std::string_view per_cpu_marks[] = {"l1-intc", "marvell,mpic", "apple,aic", "cpu-intc"};

std::vector<u32> cells_of(std::string_view value) {
    std::vector<u32> cells(value.size() / sizeof(u32));
    for (std::size_t index = 0; index < cells.size(); ++index) {
        std::memcpy(&cells[index], &value[index * sizeof(u32)], sizeof(u32));
        cells[index] = fdt32_to_cpu(cells[index]);
    }
    return cells;
}

PmuNode::Interrupt gic_interrupt(u32 type, u32 number) {
    const bool is_ppi = type == 1;
    return {number + (is_ppi ? gic::first_ppi : gic::first_spi), is_ppi};
}

class TreeReader {
public:
    explicit TreeReader(const std::vector<TreeNode>& nodes) : nodes_(nodes) {
        for (std::size_t node = 0; node < nodes.size(); ++node) {
            if (const std::optional<u32> handle =
                    cell(node, has(node, "phandle") ? "phandle" : "linux,phandle")) {
                by_handle_[*handle] = node;
            }
            numberings_.push_back(is_like(node, gic_marks)       ? Numbering::gic
                                  : is_like(node, per_cpu_marks) ? Numbering::per_cpu
                                                                 : Numbering::plain);
        }
    }

    DeviceTree read() {
        DeviceTree tree{.model = text(0, "model"), .compatible = texts(0, "compatible")};
        for (std::size_t node = 1; node < nodes_.size(); ++node) {
            const TreeNode& parent = nodes_[nodes_[node].parent];
            if (parent.name == "cpus" && parent.parent == 0 &&
                (text(node, "device_type") == "cpu" || nodes_[node].name.starts_with("cpu@"))) {
                cpu_indices_[node] = tree.cpus.size();
                tree.cpus.push_back(text(node, "compatible"));
            }
        }
        // An overlay has its nodes inside fragments.
        tree.is_whole = !tree.cpus.empty() && !tree.compatible.empty();
        for (std::size_t node = 1; node < nodes_.size(); ++node) {
            if (is_cpu_pmu(node)) {
                tree.pmus.push_back(read_pmu(node));
            }
        }
        for (std::size_t node = 1; node < nodes_.size(); ++node) {
            for (const Line& line :
                 is_enabled(node) && !is_cpu_pmu(node) ? lines_of(node) : std::vector<Line>()) {
                if (pmu_lines_.contains({line.controller, line.interrupt.line}) &&
                    tree.other_users.size() < most_other_users) {
                    tree.other_users.emplace(line.interrupt.line, path_of(node));
                }
            }
        }
        return tree;
    }

private:
    enum class Numbering : u8 { plain, gic, per_cpu };

    struct Line {
        std::size_t controller;
        PmuNode::Interrupt interrupt;
    };

    bool has(std::size_t node, std::string_view name) const { return nodes_[node].properties.contains(name); }

    std::string_view value(std::size_t node, std::string_view name) const {
        return has(node, name) ? nodes_[node].properties.at(name) : std::string_view();
    }

    std::optional<u32> cell(std::size_t node, std::string_view name) const {
        const std::string_view bytes = value(node, name);
        return bytes.size() == sizeof(u32) ? std::optional(cells_of(bytes)[0]) : std::nullopt;
    }

    std::vector<std::string> texts(std::size_t node, std::string_view name) const {
        std::vector<std::string> strings;
        for (std::string_view rest = value(node, name); !rest.empty() && strings.size() < most_strings;) {
            strings.emplace_back(rest.substr(0, rest.find('\0')));
            rest.remove_prefix(std::min(strings.back().size() + 1, rest.size()));
        }
        return strings;
    }

    std::string text(std::size_t node, std::string_view name) const {
        const std::string_view bytes = value(node, name);
        return std::string(bytes.substr(0, bytes.find('\0')));
    }

    bool is_like(std::size_t node, std::span<const std::string_view> marks) const {
        return std::ranges::any_of(marks, [&](std::string_view mark) {
            return value(node, "compatible").find(mark) != std::string_view::npos;
        });
    }

    bool is_enabled(std::size_t node) const {
        return !has(node, "status") || text(node, "status") == "okay" || text(node, "status") == "ok";
    }

    bool is_cpu_pmu(std::size_t node) const {
        return std::ranges::any_of(texts(node, "compatible"), [](const std::string& name) {
            return name.find("pmu") != std::string::npos &&
                   std::ranges::any_of(cpu_pmu_prefixes,
                                       [&](std::string_view prefix) { return name.starts_with(prefix); });
        });
    }

    std::string path_of(std::size_t node) const {
        std::string path;
        for (; node != 0; node = nodes_[node].parent) {
            path.insert(0, nodes_[node].name.substr(0, longest_name)).insert(0, "/");
        }
        return path;
    }

    std::optional<std::size_t> node_of(std::optional<u32> handle) const {
        return handle && by_handle_.contains(*handle) ? std::optional(by_handle_.at(*handle)) : std::nullopt;
    }

    /// Models Linux's `of_irq_find_parent`.
    std::optional<std::size_t> controller_of(std::size_t node) const {
        while (!has(node, "interrupt-parent") && node != 0) {
            node = nodes_[node].parent;
            if (has(node, "#interrupt-cells")) {
                return node;
            }
        }
        return node_of(cell(node, "interrupt-parent"));
    }

    PmuNode::Interrupt decode(std::size_t controller, std::span<const u32> cells) const {
        const Numbering numbering = numberings_[controller];
        if (cells.size() < 3) {
            return {cells[0], numbering == Numbering::per_cpu};
        }
        if (numbering == Numbering::gic) {
            return gic_interrupt(cells[0], cells[1]);
        }
        return {cells[cells.size() - 2], numbering == Numbering::per_cpu};
    }

    std::vector<Line> lines_of(std::size_t node) const {
        const bool names_controllers = has(node, "interrupts-extended");
        const std::vector<u32> cells =
            cells_of(value(node, names_controllers ? "interrupts-extended" : "interrupts"));
        const std::optional<std::size_t> inherited = controller_of(node);
        std::vector<Line> lines;
        for (std::size_t at = 0; at < cells.size();) {
            const std::optional<std::size_t> controller =
                names_controllers ? node_of(cells[at++]) : inherited;
            // An overlay lacks its controller, which on ARM is nearly always a GIC.
            if (!controller && !names_controllers && cells.size() % 3 == 0) {
                lines.push_back({0, gic_interrupt(cells[at], cells[at + 1])});
                at += 3;
                continue;
            }
            const std::size_t size = controller ? cell(*controller, "#interrupt-cells").value_or(0) : 0;
            if (size == 0 || size > cells.size() - at) {
                break;
            }
            lines.push_back({*controller, decode(*controller, std::span(cells).subspan(at, size))});
            at += size;
        }
        return lines;
    }

    PmuNode read_pmu(std::size_t node) {
        PmuNode pmu{.path = path_of(node),
                    .compatible = texts(node, "compatible"),
                    .is_enabled = is_enabled(node),
                    .has_secure_access = has(node, "secure-reg-access")};
        for (const Line& line : lines_of(node)) {
            pmu.interrupts.push_back(line.interrupt);
            pmu_lines_.emplace(line.controller, line.interrupt.line);
        }
        for (const u32 handle : cells_of(value(node, "interrupt-affinity"))) {
            if (const auto cpu = node_of(handle); cpu && cpu_indices_.contains(*cpu)) {
                pmu.affinity.push_back(cpu_indices_.at(*cpu));
            }
        }
        return pmu;
    }

    const std::vector<TreeNode>& nodes_;
    std::vector<Numbering> numberings_;
    std::map<u32, std::size_t> by_handle_;
    std::map<std::size_t, unsigned> cpu_indices_;
    std::set<std::pair<std::size_t, unsigned>> pmu_lines_;
};

/// libfdt finds a parent or a phandle by walking the whole tree, so this walks it once and keeps the nodes.
std::vector<TreeNode> list_nodes(const void* tree, const std::string& name) {
    std::vector<TreeNode> nodes;
    std::array<std::size_t, deepest_tree_node> ancestors{};
    int depth = -1;
    for (int offset = fdt_next_node(tree, -1, &depth); offset >= 0 && depth >= 0;
         offset = fdt_next_node(tree, offset, &depth)) {
        const char* node_name = fdt_get_name(tree, offset, nullptr);
        if (std::cmp_greater_equal(depth, ancestors.size()) || node_name == nullptr) {
            throw Error("{} is a damaged device tree: a node has no name or is nested too deeply", name);
        }
        ancestors[depth] = nodes.size();
        TreeNode& node = nodes.emplace_back(TreeNode{node_name, depth > 0 ? ancestors[depth - 1] : 0, {}});
        for (int property = fdt_first_property_offset(tree, offset); property >= 0;
             property = fdt_next_property_offset(tree, property)) {
            const char* key = nullptr;
            int size = 0;
            if (const void* value = fdt_getprop_by_offset(tree, property, &key, &size); value && size >= 0) {
                node.properties[{key, strnlen(key, longest_name)}] = {static_cast<const char*>(value),
                                                                      static_cast<std::size_t>(size)};
            }
        }
    }
    return nodes;
}

}  // namespace

DeviceTree describe_tree(const std::vector<TreeNode>& nodes) {
    return nodes.empty() ? DeviceTree() : TreeReader(nodes).read();
}

bool read_device_tree(std::string_view bytes, const std::string& name, Observations& into) {
    if (!bytes.starts_with("\xd0\x0d\xfe\xed")) {
        return false;
    }
    // libfdt needs the tree to be aligned.
    bytes = bytes.substr(0, largest_tree);
    std::vector<u64> tree((bytes.size() + sizeof(fdt_header)) / sizeof(u64));
    std::memcpy(tree.data(), bytes.data(), bytes.size());
    if (fdt_totalsize(tree.data()) > largest_tree) {
        throw Error("{} is a FIT image, or a damaged device tree; give the board's /sys/firmware/fdt", name);
    }
    // The versions before 16 have another layout of names, which libfdt checks less well.
    constexpr u32 oldest_version = 16;
    const int failure = fdt_version(tree.data()) < oldest_version ? -FDT_ERR_BADVERSION
                                                                  : fdt_check_full(tree.data(), bytes.size());
    if (failure != 0) {
        throw Error("{} is a damaged device tree ({}); copy it again", name, fdt_strerror(failure));
    }
    into.tree = describe_tree(list_nodes(tree.data(), name));
    if (into.board_model.empty()) {
        into.board_model = into.tree->model;
    }
    return true;
}

}  // namespace pmusim::diagnose
