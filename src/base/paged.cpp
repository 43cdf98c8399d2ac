#include "base/paged.hpp"

#include <algorithm>

#include "base/interrupt.hpp"

namespace felloe {

void PagedView::stream(ByteView part, const std::function<void(ByteView)>& consume) const {
  constexpr std::uint64_t slice_size = 4 << 20;
  for (std::uint64_t done = 0; done < part.size(); done += slice_size) {
    check_interrupt();
    const ByteView slice = part.sub(done, std::min(slice_size, part.size() - done));
    consume(slice);
    release(slice);
  }
}

}  // namespace felloe
