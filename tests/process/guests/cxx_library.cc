// Threads, exceptions and the parts of the C++ library that ask the system.

#include <chrono>
#include <filesystem>
#include <fstream>
#include <future>
#include <iostream>
#include <random>
#include <thread>
#include <vector>

namespace {

thread_local long steps = 0;

struct Farewell {
    ~Farewell() { ++steps; }
};

void descend(long depth) {
    const Farewell farewell;
    if (depth == 0) {
        throw std::range_error("the bottom");
    }
    descend(depth - 1);
}

void use_threads() {
    std::mutex lock;
    long total = 0;
    std::vector<std::thread> workers;
    for (long depth = 1; depth <= 5; ++depth) {
        workers.emplace_back([&, depth] {
            try {
                descend(depth);
            } catch (const std::runtime_error&) {
                for (int round = 0; round < 2000; ++round) {
                    const std::lock_guard held(lock);
                    total += steps;
                }
            }
        });
    }
    for (std::thread& worker : workers) {
        worker.join();
    }
    try {
        std::async(std::launch::async, descend, 3).get();
    } catch (const std::exception& error) {
        std::cout << total << ' ' << steps << ' ' << error.what() << '\n';
    }
}

void use_files() {
    namespace fs = std::filesystem;
    fs::create_directories("tree/branch");
    std::ofstream("tree/leaf") << 1.5 << " text\n";
    fs::copy_file("tree/leaf", "tree/branch/copy");
    fs::last_write_time("tree/leaf", fs::last_write_time("tree/branch/copy") - std::chrono::hours(1));
    std::cout << std::ifstream("tree/branch/copy").rdbuf() << (fs::space("tree").capacity > 0)
              << fs::canonical("/proc/self/exe").filename() << fs::remove_all("tree") << '\n';
}

}  // namespace

int main() {
    use_threads();
    use_files();
    const auto start = std::chrono::steady_clock::now();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    std::random_device device;
    std::cout << (std::chrono::steady_clock::now() - start > std::chrono::milliseconds(9))
              << (device() != device()) << '\n';

    long sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(dynamic, 10)
    for (long term = 0; term < 1000; ++term) {
        sum += term;
    }
    std::cout << sum << '\n';
    std::cerr << std::thread::hardware_concurrency() << " CPUs\n";
}
