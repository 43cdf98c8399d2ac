#include "base/format.hpp"
#include "binary/macho/file.hpp"
#include "binary/macho/signature.hpp"
#include "scan/hardening.hpp"

namespace felloe::scan {
namespace {

void check_image(const macho::Image& image, FindingCollector& collector) {
  const std::string arch = macho::arch_name(image);
  const macho::Signature signature = macho::check_signature(image);
  if (macho::is_refused(image, signature)) {
    const char* fault = signature == macho::Signature::none ? "no" : "a broken";
    collector.add("FE1007", fmt::format("its code for {} has {} signature", arch, fault), arch);
  }
  if (image.is_program() && !image.has_flag(macho::header_flag::position_independent))
    collector.add("BA5001", fmt::format("its code for {} has a fixed address", arch), arch);
  if (image.has_flag(macho::header_flag::executable_stack))
    collector.add("BA5002", fmt::format("its code for {} may run on the stack", arch), arch);
  for (const macho::Segment& segment : image.segments()) {
    if (segment.is_writable_code)
      collector.add("BA2021", segment.name + " is writable and executable", arch + segment.name);
  }
}

void check_macho(ByteView bytes, const DebugFiles&, FindingCollector& collector) {
  const macho::File file(bytes);
  for (const macho::Image& image : file.images()) {
    if (image.is_loadable()) check_image(image, collector);
  }
}

}  // namespace

const HardeningChecks macho_hardening{.recognises = macho::has_magic, .run = check_macho};

}  // namespace felloe::scan
