#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <system_error>

#include "base/error.hpp"
#include "base/os/descriptor_posix.hpp"
#include "base/paged.hpp"
#include "base/system.hpp"

namespace felloe {
namespace {

constexpr std::uint64_t smallest_release = 256 << 10;
constexpr std::uint64_t largest_on_heap = 1 << 20;
constexpr std::uint64_t heap_budget = 16 << 20;
// Regions share mappings, because a process may hold only about 65,000.
constexpr std::uint64_t segment_size = 64 << 20;

std::uint64_t round_up(std::uint64_t value, std::uint64_t step) {
  return (value + step - 1) / step * step;
}

std::string temporary_folder() {
  return variable("TMPDIR").value_or("/tmp");
}

[[noreturn]] void fail_on_scratch() {
  const std::string cause = std::generic_category().message(errno);
  throw Error(fmt::format("cannot write a scratch file in {}: {}", temporary_folder(), cause),
              "set TMPDIR to a folder with room for the wheel's unpacked libraries");
}

Descriptor open_nameless_file() {
  std::string path = temporary_folder() + "/felloe-XXXXXX";
  Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file || unlink(path.c_str()) != 0) fail_on_scratch();
  return file;
}

}  // namespace

void PagedView::release(ByteView part) const {
  const auto start = reinterpret_cast<std::uintptr_t>(part.data());
  const auto offset = start - reinterpret_cast<std::uintptr_t>(bytes.data());
  if (!mapped || part.size() < smallest_release || !bytes.contains(offset, part.size())) return;
  const std::size_t into_page = start % static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  madvise(const_cast<std::uint8_t*>(part.data()) - into_page, part.size() + into_page,
          MADV_DONTNEED);
}

// The file is filled by write calls, not through the mapping: that is faster, and a full disk is
// then an error instead of a signal.
void Scratch::Region::append(ByteView bytes) {
  if (!room_.contains(filled_, bytes.size())) fail("more bytes came than were announced");
  if (heap_ != nullptr) {
    std::ranges::copy(bytes, heap_ + filled_);
    filled_ += bytes.size();
    return;
  }
  while (!bytes.empty()) {
    const ssize_t count =
        pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(file_offset_ + filled_));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_on_scratch();
    filled_ += count;
    bytes = bytes.from(count);
  }
}

struct Scratch::State {
  std::mutex mutex;
  std::deque<Bytes> heap;
  std::uint64_t heap_used = 0;
  Descriptor file;
  std::vector<ByteView> segments;
  std::uint64_t mapped_size = 0;
  ByteView unused;  // the end of the last segment

  void add_segment(std::uint64_t size) {
    if (!file) file = open_nameless_file();
    void* address =
        mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), static_cast<off_t>(mapped_size));
    if (address == MAP_FAILED) fail_on_scratch();
    unused = segments.emplace_back(static_cast<const std::uint8_t*>(address), size);
    mapped_size += size;
  }
};

Scratch::Scratch() : state_(std::make_unique<State>()) {}

Scratch::~Scratch() {
  for (const ByteView segment : state_->segments) {
    munmap(const_cast<std::uint8_t*>(segment.data()), segment.size());
  }
}

Scratch::Region Scratch::reserve(std::uint64_t size) {
  State& state = *state_;
  const std::lock_guard lock(state.mutex);
  Region region;
  if (size == 0) return region;
  if (size <= largest_on_heap && state.heap_used + size <= heap_budget) {
    state.heap_used += size;
    region.room_ = state.heap.emplace_back(size);
    region.heap_ = state.heap.back().data();
    return region;
  }
  const std::uint64_t padded = round_up(size, 64);
  if (state.unused.size() < padded) state.add_segment(round_up(padded, segment_size));
  region.room_ = state.unused.sub(0, size);
  region.descriptor_ = state.file.get();
  region.file_offset_ = state.mapped_size - state.unused.size();
  state.unused = state.unused.from(padded);
  return region;
}

}  // namespace felloe
