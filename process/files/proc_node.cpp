#include "process/files/proc_node.hpp"

#include <charconv>
#include <vector>

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "process/common/clocks.hpp"
#include "process/common/system_call_error.hpp"

namespace pmusim::process {
namespace {

/// Returns an inode number that is the same in every run. It fits in 31 bits, for programs without large-file
/// support.
u64 inode_of(const std::string& path) {
    return 1 + Random(0, path).below(low_mask(31));
}

HostDescriptor sealed_copy(const std::string& content) {
    HostDescriptor copy(host_result(memfd_create("system file", MFD_CLOEXEC | MFD_ALLOW_SEALING)));
    host_result(pwrite(copy.number(), content.data(), content.size(), 0));
    host_result(fcntl(copy.number(), F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK));
    return copy;
}

/// An OpenNode keeps its content in a sealed host file, so that every way of reading works.
class OpenNode final : public HostFile {
public:
    OpenNode(const ProcNode& node, const std::string& path, Nanoseconds now, int mode)
        : HostFile(sealed_copy(node.content ? node.content(now) : ""), path),
          status_(node.status(path)),
          mode_(mode),
          read_at_(node.read_at),
          store_(node.store) {
        if (node.children) {
            entries_ = {{".", status_.st_ino, DT_DIR},
                        {"..", inode_of(std::filesystem::path(path).parent_path()), DT_DIR}};
            for (const auto& [name, child] : node.children()) {
                entries_.push_back({name, inode_of(std::filesystem::path(path) / name),
                                    static_cast<u8>(IFTODT(child.type))});
            }
        }
    }

    u64 read(std::span<u8> bytes) override {
        const u64 length = read_at(seek(0, SEEK_CUR), bytes);
        seek(static_cast<i64>(length), SEEK_CUR);
        return length;
    }
    u64 read_at(u64 offset, std::span<u8> bytes) override {
        require(!S_ISDIR(status_.st_mode), EISDIR);
        require(mode_ != O_WRONLY, EBADF);
        return read_at_ ? read_at_(offset, bytes) : HostFile::read_at(offset, bytes);
    }
    u64 write(std::span<const u8> bytes) override {
        require(mode_ != O_RDONLY, EBADF);
        store_({bytes.begin(), bytes.end()});
        return bytes.size();
    }
    struct stat status() const override { return status_; }
    int flags() const override { return (HostFile::flags() & ~O_ACCMODE) | mode_; }

private:
    std::vector<DirectoryEntry> list_entries() const override {
        require(S_ISDIR(status_.st_mode), ENOTDIR);
        return entries_;
    }

    struct stat status_;
    int mode_;
    decltype(ProcNode::read_at) read_at_;
    decltype(ProcNode::store) store_;
    std::vector<DirectoryEntry> entries_;
};

}  // namespace

ProcNode ProcNode::text(const std::string& content) {
    return file([content](Nanoseconds /*now*/) { return content; });
}

ProcNode ProcNode::folder_of(const std::map<std::string, std::string>& files) {
    return folder([files] {
        Children entries;
        std::map<std::string, std::map<std::string, std::string>> folders;
        for (const auto& [path, bytes] : files) {
            if (const std::size_t slash = path.find('/'); slash != std::string::npos) {
                folders[path.substr(0, slash)][path.substr(slash + 1)] = bytes;
            } else {
                entries[path] = text(bytes);
            }
        }
        for (const auto& [name, inner] : folders) {
            entries[name] = folder_of(inner);
        }
        return entries;
    });
}

std::optional<ProcNode> ProcNode::child_of(const Children& children, const std::string& name) {
    const auto child = children.find(name);
    return child != children.end() ? std::optional(child->second) : std::nullopt;
}

std::optional<ProcNode> ProcNode::find(const std::filesystem::path& path) const {
    ProcNode node = *this;
    for (const std::filesystem::path& part : path.relative_path()) {
        const std::optional<ProcNode> child =
            node.lookup ? node.lookup(part) : child_of(node.children ? node.children() : Children(), part);
        if (!child) {
            return std::nullopt;
        }
        node = *child;
    }
    return node;
}

struct stat ProcNode::status(const std::string& path) const {
    constexpr mode_t readable = S_IRUSR | S_IRGRP | S_IROTH;
    constexpr mode_t searchable = S_IXUSR | S_IXGRP | S_IXOTH;
    struct stat status{};
    status.st_ino = inode_of(path);
    status.st_mode = type | readable | (type == S_IFREG ? 0 : searchable) | (store ? S_IWUSR : 0);
    status.st_nlink = 1;
    status.st_uid = geteuid();
    status.st_gid = getegid();
    status.st_atim = status.st_mtim = status.st_ctim = {realtime_at_boot / nanoseconds_per_second, 0};
    return status;
}

std::shared_ptr<OpenFile> ProcNode::open(const std::string& path, Nanoseconds now, int mode) const {
    require(type != S_IFLNK, ELOOP);
    return std::make_shared<OpenNode>(*this, path, now, mode);
}

std::optional<int> number_in_name(const std::string& name) {
    int number = 0;
    std::from_chars(name.data(), name.data() + name.size(), number);
    return std::to_string(number) == name ? std::optional(number) : std::nullopt;
}

bool is_system_path(const std::filesystem::path& path) {
    const std::filesystem::path below_root = path.relative_path();
    return !below_root.empty() && (*below_root.begin() == "proc" || *below_root.begin() == "sys");
}

}  // namespace pmusim::process
