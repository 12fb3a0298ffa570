#include "runtime/compiler_threads.h"

#include <unistd.h>

#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <thread>

#include "runtime/settings.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace metalops {
namespace {

constexpr std::chrono::seconds kIdleTime{3};

thread_local bool is_worker = false;
thread_local std::function<void()> worker_clean_up;

class Pool {
 public:
  void run(std::function<void()> job, bool is_awaited) {
    const std::lock_guard lock(mutex_);
    jobs_.insert(is_awaited ? jobs_.begin() : jobs_.end(), std::move(job));
    if (jobs_.size() > idle_ && threads_ < settings().compiler_threads) {
      std::thread([this] { work(); }).detach();
      ++threads_;
    }
    wake_.notify_one();
  }

  // Waits for a clean-up, and keeps any more from starting. A forked child has none of the threads.
  void prepare_to_exit() {
    if (getpid() != process_) return;
    const std::lock_guard lock(leaving_);
    is_exiting_ = true;
  }

 private:
  void work() {
    is_worker = true;
    while (const std::function<void()> job = next()) job();
    const std::lock_guard lock(leaving_);
    if (is_exiting_ || !worker_clean_up) return;
    worker_clean_up();
#ifdef __GLIBC__
    malloc_trim(0);
#endif
  }

  // None if the thread should end.
  std::function<void()> next() {
    std::unique_lock lock(mutex_);
    const auto has_job = [&] { return !jobs_.empty(); };
    ++idle_;
    if (!wake_.wait_for(lock, kIdleTime, has_job) && threads_ == 1) wake_.wait(lock, has_job);
    --idle_;
    if (!has_job()) return --threads_, nullptr;
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
  }

  const pid_t process_ = getpid();
  std::mutex mutex_, leaving_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> jobs_;
  int threads_ = 0;
  size_t idle_ = 0;
  bool is_exiting_ = false;
};

// Never destroyed: its threads outlive static destructors.
Pool& pool() {
  static auto* instance = new Pool;
  return *instance;
}

}  // namespace

void run_on_compiler_thread(std::function<void()> job, bool is_awaited) {
  pool().run(std::move(job), is_awaited);
}

bool is_compiler_thread() {
  return is_worker;
}

void at_compiler_thread_exit(std::function<void()> clean_up) {
  // Registered this late, it runs before the destructors of any library that the clean-up needs.
  [[maybe_unused]] static const int registered = std::atexit([] { pool().prepare_to_exit(); });
  worker_clean_up = std::move(clean_up);
}

}  // namespace metalops
