#include "process/sockets/network.hpp"

#include <iterator>
#include <utility>

#include "process/sockets/socket.hpp"

namespace pmusim::process {

Network::~Network() {
    collect_garbage();
}

void Network::begin_flight(const std::vector<std::shared_ptr<OpenFile>>& files) {
    files_in_flight_ += files.size();
    for (const std::shared_ptr<OpenFile>& file : files) {
        if (auto* socket = dynamic_cast<Socket*>(file.get())) {
            ++sockets_in_flight_.try_emplace(socket->inode(), Flight{socket}).first->second.references;
        }
    }
}

void Network::end_flight(std::vector<std::shared_ptr<OpenFile>> files) {
    files_in_flight_ -= files.size();
    for (const std::shared_ptr<OpenFile>& file : files) {
        const auto* socket = dynamic_cast<Socket*>(file.get());
        if (socket != nullptr && --sockets_in_flight_.at(socket->inode()).references == 0) {
            sockets_in_flight_.erase(socket->inode());
        }
    }
    std::ranges::move(files, std::back_inserter(to_close_));
    close_pending_files();
}

void Network::close_pending_files() {
    if (std::exchange(is_closing_, true)) {
        return;
    }
    while (!to_close_.empty()) {
        std::exchange(to_close_, {}).clear();
    }
    is_closing_ = false;
}

void Network::collect_garbage() {
    if (is_closing_) {
        return;
    }
    std::map<u64, Flight> suspects;
    for (const auto& [inode, flight] : sockets_in_flight_) {
        if (flight.socket->weak_from_this().use_count() == flight.references) {
            suspects.emplace(inode, flight);
        }
    }
    for (const auto& [inode, flight] : suspects) {
        for (const u64 held : flight.socket->queued_sockets()) {
            if (const auto found = suspects.find(held); found != suspects.end()) {
                --found->second.references;
            }
        }
    }
    // A suspect that still has a reference is in a queue that a guest can read, and so is all that it holds.
    std::vector<u64> reachable;
    for (const auto& [inode, flight] : suspects) {
        if (flight.references != 0) {
            reachable.push_back(inode);
        }
    }
    while (!reachable.empty()) {
        const auto cleared = suspects.extract(reachable.back());
        reachable.pop_back();
        if (cleared) {
            std::ranges::copy(cleared.mapped().socket->queued_sockets(), std::back_inserter(reachable));
        }
    }
    is_closing_ = true;
    for (const auto& [inode, flight] : suspects) {
        flight.socket->drop_queues();
    }
    is_closing_ = false;
    close_pending_files();
}

}  // namespace pmusim::process
