#pragma once

#include "process/tasks/call.hpp"

// The handlers of eventfd, timerfd and epoll.
namespace pmusim::process::calls {

Result eventfd(Call& call);
Result eventfd2(Call& call);
Result timerfd_create(Call& call);
Result timerfd_settime(Call& call);
Result timerfd_gettime(Call& call);
Result epoll_create(Call& call);
Result epoll_create1(Call& call);
Result epoll_ctl(Call& call);
Result epoll_wait(Call& call);
Result epoll_pwait(Call& call);
Result epoll_pwait2(Call& call);

}  // namespace pmusim::process::calls
