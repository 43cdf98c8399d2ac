#include "base/user_command.hpp"

namespace felloe {

Command user_command(const std::string& line, const std::map<std::string, Strings>& words) {
  Variables variables = current_variables();
  variables["FELLOE_SCRIPT"] = fill_words(line, words, shell_quote);
  return {{"/bin/sh", "-c", R"(eval "$FELLOE_SCRIPT")"}, variables};
}

}  // namespace felloe
