#include "base/user_command.hpp"

namespace felloe {

Command user_command(const std::string& line, const std::map<std::string, Strings>& words) {
  return with_posix_script({{"/bin/sh"}, current_variables()},
                           fill_words(ShellDialect::posix, line, words));
}

}  // namespace felloe
