#include <algorithm>
#include <deque>
#include <mutex>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/os/api_windows.hpp"
#include "base/paged.hpp"

namespace felloe {
namespace {

constexpr std::uint64_t smallest_release = 256 << 10;
constexpr std::uint64_t largest_on_heap = 1 << 20;
constexpr std::uint64_t heap_budget = 64 << 20;

}  // namespace

// Unlocking pages that are not locked takes them out of the working set.
void PagedView::release(ByteView part) const {
  const auto offset = reinterpret_cast<std::uintptr_t>(part.data()) -
                      reinterpret_cast<std::uintptr_t>(bytes.data());
  if (!mapped || part.size() < smallest_release || !bytes.contains(offset, part.size())) return;
  VirtualUnlock(const_cast<std::uint8_t*>(part.data()), part.size());
}

// Windows gives a file its room as it is mapped, so writing through the mapping cannot fail.
void Scratch::Region::append(ByteView bytes) {
  if (!room_.contains(filled_, bytes.size())) fail("more bytes came than were announced");
  std::ranges::copy(bytes, const_cast<std::uint8_t*>(room_.data()) + filled_);
  filled_ += bytes.size();
}

struct Scratch::State {
  std::mutex mutex;
  std::deque<Bytes> heap;
  std::uint64_t heap_used = 0;
  std::vector<std::pair<Handle, void*>> files;
};

Scratch::Scratch() : state_(std::make_unique<State>()) {}

Scratch::~Scratch() {
  for (const auto& [file, address] : state_->files) UnmapViewOfFile(address);
}

Scratch::Region Scratch::reserve(std::uint64_t size) {
  const std::lock_guard lock(state_->mutex);
  Region region;
  if (size == 0) return region;
  if (size <= largest_on_heap && state_->heap_used + size <= heap_budget) {
    state_->heap_used += size;
    region.room_ = state_->heap.emplace_back(size);
    region.heap_ = state_->heap.back().data();
    return region;
  }
  const fs::path path = fs::temp_directory_path() / ("felloe-" + unique_name());
  Handle file = open_file(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW,
                          FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
  if (!file) fail_with_last_error("write", path);
  const Handle mapping(CreateFileMappingW(file.get(), nullptr, PAGE_READWRITE,
                                          static_cast<DWORD>(size >> 32), static_cast<DWORD>(size),
                                          nullptr));
  void* address = mapping ? MapViewOfFile(mapping.get(), FILE_MAP_WRITE, 0, 0, 0) : nullptr;
  if (address == nullptr) fail_with_last_error("write", path);
  state_->files.emplace_back(std::move(file), address);
  region.room_ = {static_cast<const std::uint8_t*>(address), size};
  return region;
}

}  // namespace felloe
