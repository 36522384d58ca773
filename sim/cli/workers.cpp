#include "sim/cli/workers.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <map>
#include <thread>

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.hpp"

namespace pmusim {
namespace {

/// A child process, with a file in memory for its answer. It does not outlive this object.
class Worker {
public:
    explicit Worker(const std::function<std::string()>& job) : answer_(memfd_create("answer", MFD_CLOEXEC)) {
        pid_ = answer_ < 0 ? -1 : fork();
        if (pid_ < 0) {
            throw Error("cannot start a worker process: {}", std::strerror(errno));
        }
        if (pid_ == 0) {
            _exit(work(job));
        }
    }

    ~Worker() {
        if (!ended_) {
            kill(pid_, SIGKILL);
            waitpid(pid_, nullptr, 0);
        }
        close(answer_);
    }

    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;

    pid_t pid() const { return pid_; }

    /// `status` is what waiting for it gave.
    std::string answer(int status) {
        ended_ = true;
        std::string text(static_cast<std::size_t>(lseek(answer_, 0, SEEK_END)), '\0');
        if (!WIFEXITED(status) || pread(answer_, text.data(), text.size(), 0) < 0) {
            throw Error("a worker process died: {}", strsignal(WTERMSIG(status)));
        }
        if (WEXITSTATUS(status) != EXIT_SUCCESS) {
            throw Error("{}", text);
        }
        return text;
    }

private:
    int work(const std::function<std::string()>& job) const {
        const auto send = [&](const std::string& text) {
            return write(answer_, text.data(), text.size()) == static_cast<ssize_t>(text.size());
        };
        try {
            return send(job()) ? EXIT_SUCCESS : EXIT_FAILURE;
        } catch (const std::exception& failure) {
            send(failure.what());
            return EXIT_FAILURE;
        }
    }

    int answer_;
    pid_t pid_;
    bool ended_ = false;
};

}  // namespace

std::vector<std::string> run_in_workers(const std::vector<std::function<std::string()>>& jobs,
                                        const std::function<void(std::size_t)>& progress) {
    const std::size_t most_at_once = std::max(1U, std::thread::hardware_concurrency());
    std::vector<std::string> answers(jobs.size());
    std::map<std::size_t, Worker> running;
    std::size_t started = 0;
    while (started < jobs.size() || !running.empty()) {
        for (; started < jobs.size() && running.size() < most_at_once; ++started) {
            running.try_emplace(started, jobs[started]);
        }
        int status = 0;
        const pid_t ended = wait(&status);
        const auto worker =
            std::ranges::find(running, ended, [](const auto& entry) { return entry.second.pid(); });
        if (worker != running.end()) {
            answers[worker->first] = worker->second.answer(status);
            running.erase(worker);
        }
        progress(started - running.size());
    }
    return answers;
}

}  // namespace pmusim
