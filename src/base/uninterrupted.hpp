// Lets records and other results be written after an interrupt.
#pragma once

namespace felloe {

// While one exists, check_interrupt() throws nothing on this thread.
class Uninterrupted {
 public:
  Uninterrupted() { ++depth_; }
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted() { --depth_; }

  static bool active() { return depth_ != 0; }

 private:
  static inline thread_local int depth_ = 0;
};

}  // namespace felloe
