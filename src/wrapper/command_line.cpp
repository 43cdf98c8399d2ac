#include "wrapper/command_line.hpp"

#include <algorithm>
#include <array>

namespace felloe::wrapper {
namespace {

// A program to which the compiler passes words on.
struct Receiver {
  Grammar grammar;
  std::optional<Meaning> list;
  Meaning word;
  const char* word_option;
};

constexpr std::array<Receiver, 4> receivers{{
    {Grammar::linker, Meaning::linker_list, Meaning::linker_word, "-Xlinker"},
    {Grammar::preprocessor, Meaning::preprocessor_list, Meaning::preprocessor_word,
     "-Xpreprocessor"},
    {Grammar::assembler, Meaning::assembler_list, Meaning::assembler_word, "-Xassembler"},
    {Grammar::preprocessor, std::nullopt, Meaning::clang_word, "-Xclang"},
}};

// The words of one program.
class Words {
 public:
  Words(Strings words, Grammar grammar)
      : original_(std::move(words)),
        edited_(original_.begin(), original_.end()),
        options_(read_options(original_, grammar)) {}

  const std::vector<Option>& options() const { return options_; }

  // Edits the options that start before the word `end`, and have not had their turn.
  void edit_until(std::size_t end, const EditOption& edit) {
    for (; next_ < options_.size() && options_[next_].first < end; ++next_) {
      const Option& option = options_[next_];
      const std::size_t last = option.first + option.count - 1;
      if (const auto value = edit(option)) {
        const std::string& word = original_[last];
        edited_[last] = word.substr(0, word.size() - option.value.size()) + *value;
      } else {
        edited_[option.first] = edited_[last] = std::nullopt;
      }
    }
  }

  bool is_changed(std::size_t first, std::size_t end) const {
    for (std::size_t index = first; index < end; ++index) {
      if (edited_[index] != original_[index]) return true;
    }
    return false;
  }

  Strings kept(std::size_t first, std::size_t end) const {
    Strings words;
    for (std::size_t index = first; index < end; ++index) {
      if (edited_[index]) words.push_back(*edited_[index]);
    }
    return words;
  }

 private:
  Strings original_;
  std::vector<std::optional<std::string>> edited_;
  std::vector<Option> options_;
  std::size_t next_ = 0;
};

// The words that one option of the compiler passes on, as a range of those of the receiver.
struct Passed {
  std::size_t receiver, first, end;
};

}  // namespace

Strings edit_command_line(const Strings& words, Grammar grammar, const ReadFile& read,
                          const EditOption& edit) {
  Words own(words, grammar);
  const std::vector<Option>& options = own.options();
  std::vector<std::optional<Passed>> passed(options.size());
  std::vector<Words> received;
  for (const Receiver& receiver : receivers) {
    Strings gathered;
    for (std::size_t index = 0; index < options.size(); ++index) {
      const Option& option = options[index];
      const bool is_list = option.meaning == receiver.list;
      if (!is_list && option.meaning != receiver.word) continue;
      const std::size_t first = gathered.size();
      const Strings given = is_list ? split(option.value, ",") : Strings{option.value};
      extend(gathered, expand_response_files(given, read));
      passed[index] = Passed{received.size(), first, gathered.size()};
    }
    received.emplace_back(std::move(gathered), receiver.grammar);
  }

  Strings result;
  for (std::size_t index = 0; index < options.size(); ++index) {
    const Option& option = options[index];
    own.edit_until(option.first + 1, edit);
    const std::optional<Passed>& range = passed[index];
    if (range) received[range->receiver].edit_until(range->end, edit);
    if (!range || !received[range->receiver].is_changed(range->first, range->end)) {
      extend(result, own.kept(option.first, option.first + option.count));
      continue;
    }
    // A word from a response file may hold a comma, so each gets an option of its own.
    for (const std::string& word : received[range->receiver].kept(range->first, range->end))
      extend(result, {receivers[range->receiver].word_option, word});
  }
  return result;
}

}  // namespace felloe::wrapper
