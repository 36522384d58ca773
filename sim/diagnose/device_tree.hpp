#pragma once

#include <cstddef>
#include <map>
#include <string_view>
#include <vector>

#include "sim/diagnose/observations.hpp"

namespace pmusim::diagnose {

/// This is a node of a device tree, from a flattened tree or from the files of /proc/device-tree.
struct TreeNode {
    std::string_view name;
    /// This is the index of an earlier node. The root, which comes first, is its own parent.
    std::size_t parent = 0;
    std::map<std::string_view, std::string_view> properties;
};

/// No board's tree is nested deeper than this.
inline constexpr std::size_t deepest_tree_node = 32;

/// Finds the CPUs and their PMUs among the nodes.
DeviceTree describe_tree(const std::vector<TreeNode>& nodes);

}  // namespace pmusim::diagnose
