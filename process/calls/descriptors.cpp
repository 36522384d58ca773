#include "process/calls/descriptors.hpp"

#include <fcntl.h>

#include "process/files/file_dates.hpp"
#include "process/tasks/signal_delivery.hpp"

namespace pmusim::process {

OpenFile& file_argument(Call& call, unsigned index) {
    return call.hold(call.process().files.at(call.integer(index)).file);
}

HostFile& host_file_argument(Call& call, unsigned index, int error) {
    auto* file = dynamic_cast<HostFile*>(&file_argument(call, index));
    require(file != nullptr, error);
    return *file;
}

bool may_wait_for(const OpenFile& file) {
    return file.can_block() && (file.flags() & O_NONBLOCK) == 0;
}

void raise_broken_pipe(Call& call) {
    send_signal(call.globals, call.task, sent_by(call.task, SIGPIPE, SI_USER));
}

struct stat as_guest_sees(struct stat status) {
    status = FileDates::of_this_process().as_guest_sees(status);
    // stdio sizes its buffers by this field, so the host's value would change the guest's work.
    status.st_blksize = page_size;
    return status;
}

void store_file_status(Call& call, const struct stat& status, u64 address) {
    StructWriter writer = call.writer();
    call.abi().write_file_status(writer, as_guest_sees(status));
    writer.store(address);
}

}  // namespace pmusim::process
