#include "host/workers.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.hpp"

namespace pmusim {
namespace {

/// Runs a job in a child process, which sends its result through a pipe. The child does not outlive this
/// object.
class Worker {
public:
    explicit Worker(const std::function<std::string()>& job) {
        const pid_t parent = getpid();
        std::array<int, 2> ends{};
        pid_ = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
        if (pid_ < 0) {
            throw Error("cannot start a worker process: {}", std::strerror(errno));
        }
        if (pid_ == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            _exit(getppid() == parent ? work(job, ends[1]) : EXIT_FAILURE);
        }
        pipe_ = ends[0];
        close(ends[1]);
    }

    ~Worker() {
        if (pid_ != 0) {
            kill(pid_, SIGKILL);
            waitpid(pid_, nullptr, 0);
        }
        close(pipe_);
    }

    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;

    int pipe() const { return pipe_; }

    /// Reads from the pipe, and returns false once the child has closed it.
    bool read_answer() {
        std::array<char, BUFSIZ> buffer{};
        const ssize_t length = TEMP_FAILURE_RETRY(read(pipe_, buffer.data(), buffer.size()));
        answer_.append(buffer.data(), std::max<ssize_t>(length, 0));
        return length > 0;
    }

    JobOutcome outcome() {
        int status = 0;
        TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0));
        pid_ = 0;
        if (!WIFEXITED(status)) {
            return {false, fmt::format("a worker process died: {}", strsignal(WTERMSIG(status)))};
        }
        return {WEXITSTATUS(status) == EXIT_SUCCESS, std::move(answer_)};
    }

private:
    static bool send(int pipe, std::string_view text) {
        while (!text.empty()) {
            const ssize_t written = TEMP_FAILURE_RETRY(write(pipe, text.data(), text.size()));
            if (written < 0) {
                return false;
            }
            text.remove_prefix(written);
        }
        return true;
    }

    static int work(const std::function<std::string()>& job, int pipe) {
        try {
            return send(pipe, job()) ? EXIT_SUCCESS : EXIT_FAILURE;
        } catch (const std::exception& failure) {
            send(pipe, failure.what());
            return EXIT_FAILURE;
        }
    }

    pid_t pid_;
    int pipe_;
    std::string answer_;
};

/// Waits briefly for any worker's pipe to become readable, and returns the jobs whose pipes are.
std::vector<std::size_t> ready_jobs(const std::map<std::size_t, Worker>& running) {
    constexpr int timeout_ms = 200;
    std::vector<pollfd> pipes;
    pipes.reserve(running.size());
    for (const auto& [job, worker] : running) {
        pipes.push_back({.fd = worker.pipe(), .events = POLLIN});
    }
    poll(pipes.data(), pipes.size(), timeout_ms);
    std::vector<std::size_t> ready;
    auto pipe = pipes.begin();
    for (const auto& [job, worker] : running) {
        if (pipe++->revents != 0) {
            ready.push_back(job);
        }
    }
    return ready;
}

}  // namespace

std::size_t usable_cores() {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

void run_jobs(const Jobs& jobs) {
    std::map<std::size_t, Worker> running;
    std::size_t started = 0;
    const auto can_start = [&] {
        return started < jobs.count && running.size() < jobs.most_at_once &&
               std::ranges::none_of(
                   running, [&](const auto& job) { return jobs.conflict(job.first, started); });
    };
    while (jobs.should_go_on() && (started < jobs.count || !running.empty())) {
        for (; can_start(); ++started) {
            running.try_emplace(started, [&] { return jobs.work(started); });
        }
        for (const std::size_t job : ready_jobs(running)) {
            if (Worker& worker = running.at(job); !worker.read_answer()) {
                jobs.finished(job, worker.outcome());
                running.erase(job);
            }
        }
    }
}

std::vector<std::string> run_in_workers(const std::vector<std::function<std::string()>>& jobs,
                                        const std::function<void(std::size_t)>& progress) {
    std::vector<std::string> answers(jobs.size());
    std::size_t done = 0;
    const auto keep = [&](std::size_t job, const JobOutcome& outcome) {
        if (!outcome.succeeded) {
            throw Error("{}", outcome.text);
        }
        answers[job] = outcome.text;
        ++done;
    };
    const auto report = [&] {
        progress(done);
        return true;
    };
    run_jobs({jobs.size(), usable_cores(), [&](std::size_t job) { return jobs[job](); }, keep, report});
    return answers;
}

}  // namespace pmusim
