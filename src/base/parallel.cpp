#include "base/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "base/interrupt.hpp"
#include "base/memory.hpp"
#include "base/system.hpp"

namespace felloe {
namespace {

std::atomic<unsigned> chosen_count{0};
thread_local bool inside_parallel_for = false;

}  // namespace

unsigned thread_count() {
  if (chosen_count == 0) chosen_count = available_cores();
  return chosen_count;
}

void set_thread_count(unsigned count) {
  chosen_count = count;
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
  const std::size_t threads =
      inside_parallel_for
          ? 1
          : std::min<std::size_t>({count, thread_count(), most_threads_in_memory()});
  std::atomic<std::size_t> next{0};
  std::mutex mutex;
  std::size_t failed_index = count;
  std::exception_ptr failure;
  const auto take_work = [&] {
    const bool was_inside = std::exchange(inside_parallel_for, inside_parallel_for || threads > 1);
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        check_interrupt();
        work(index);
      } catch (...) {
        next = count;
        const std::lock_guard lock(mutex);
        if (index < failed_index)
          std::tie(failed_index, failure) = std::pair(index, std::current_exception());
      }
    }
    inside_parallel_for = was_inside;
  };
  {
    std::vector<std::jthread> helpers;
    try {
      while (helpers.size() + 1 < threads) helpers.emplace_back(take_work);
    } catch (const std::system_error&) {
      // At a limit on threads or memory, fewer threads do the same work.
    }
    take_work();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace felloe
