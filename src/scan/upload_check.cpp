// Asks twine, and the libraries that PyPI itself validates with, about a file's metadata. They know
// today's classifiers and licences, and render the description.
#include <algorithm>

#include "base/interrupt.hpp"
#include "scan/archive.hpp"
#include "tools/upload_tools.hpp"

namespace felloe::scan {
namespace {

constexpr const char* refused_rule = "FE3011";
constexpr const char* remark_rule = "FE3012";
constexpr const char* unchecked_rule = "FE3013";

}  // namespace

bool asks_for_upload_check(const ScanOptions& options) {
  return std::ranges::any_of(options.fail_on, [](const std::string& word) {
    return selects(word, {.rule = refused_rule}) || selects(word, {.rule = remark_rule});
  });
}

void check_upload(const fs::path& file, std::vector<Finding>& findings) {
  FindingCollector collector(findings, {});
  try {
    const Json answer = tools::UploadTools().ask("check_upload.py", {fs::absolute(file).string()});
    for (const Json& message : answer.at("refusals"))
      collector.add(refused_rule, message.text(), message.text());
    for (const Json& message : answer.at("remarks"))
      collector.add(remark_rule, message.text(), message.text());
  } catch (const Error& error) {
    check_interrupt();
    collector.add(unchecked_rule, error.what());
  }
}

}  // namespace felloe::scan
