#include "base/ordered.hpp"

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>

#include "base/interrupt.hpp"
#include "base/parallel.hpp"

namespace felloe {
namespace {

constexpr std::size_t most_waiting_bytes = 16 << 20;

// There is no consuming thread: the thread that produces the next result in order consumes all that
// are ready.
class Queue {
 public:
  explicit Queue(const OrderedWork& work) : work_(work) {}

  void run(std::size_t index) {
    try {
      if (wait_for_room(index)) deliver(index, work_.produce(index));
    } catch (...) {
      const std::lock_guard lock(mutex_);
      failed_ = true;
      changed_.notify_all();
      throw;
    }
  }

 private:
  bool wait_for_room(std::size_t index) {
    std::unique_lock lock(mutex_);
    const auto may_go = [&] { return failed_ || index == due_ || bytes_ < most_waiting_bytes; };
    // After Ctrl-C, the work that is due may never start.
    while (!changed_.wait_for(lock, std::chrono::milliseconds(50), may_go)) check_interrupt();
    return !failed_;
  }

  void deliver(std::size_t index, Bytes result) {
    std::unique_lock lock(mutex_);
    bytes_ += result.capacity();
    ready_.emplace(index, std::move(result));
    if (index != due_) return;
    while (auto next = ready_.extract(due_)) {
      lock.unlock();
      work_.consume(next.key(), next.mapped());
      lock.lock();
      bytes_ -= next.mapped().capacity();
      ++due_;
      changed_.notify_all();
    }
  }

  const OrderedWork& work_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::size_t, Bytes> ready_;
  std::size_t bytes_ = 0;
  std::size_t due_ = 0;
  bool failed_ = false;
};

}  // namespace

void OrderedWork::run() const {
  Queue queue(*this);
  parallel_for(aside_count + count, [&](std::size_t index) {
    if (index < aside_count) {
      aside(index);
    } else {
      queue.run(index - aside_count);
    }
  });
}

}  // namespace felloe
