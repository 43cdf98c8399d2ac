// pip's own answers about its configuration and about requirement files. felloe parses neither.
#pragma once

#include <optional>

#include "base/fields.hpp"
#include "base/system.hpp"
#include "base/text.hpp"

namespace felloe::tools {

// What `pip install` would use. Paths are absolute.
struct PipSettings {
  std::string index;  // empty where none is named
  Strings extra_indexes;
  bool no_index = false;
  Strings find_links, trusted_hosts;
  bool prereleases = false;
  std::string cert, client_cert, proxy;
  Strings constraints;  // files
};
FELLOE_FIELDS(PipSettings, index, extra_indexes, no_index, find_links, trusted_hosts, prereleases,
              cert, client_cert, proxy, constraints)

// One line of a requirement file, with its continuations and without its comment.
struct RequirementLine {
  std::string text;
  bool is_option = false;
  bool names_source = false;  // an option that names an index or find-links
  bool is_constraint = false;
  bool has_hashes = false;
  std::string name;  // empty for a bare path
  Strings extras;
  std::string marker;
  std::string location;  // an absolute path or a URL; empty for a package from an index
};
FELLOE_FIELDS(RequirementLine, text, is_option, names_source, is_constraint, has_hashes, name,
              extras, marker, location)

struct PipAnswer {
  PipSettings settings;  // with the options of the files applied
  bool files_name_index = false;
  Strings local_sources;  // the indexes and find-links that lie on this machine, or could
  Strings files;          // the paths or URLs of all the requirement files that it read
  std::vector<RequirementLine> lines;             // those of nested files stand in their place
  std::vector<RequirementLine> constraint_lines;  // from `settings.constraints`
};
FELLOE_FIELDS(PipAnswer, settings, files_name_index, local_sources, files, lines, constraint_lines)

struct PipQuestion {
  Variables variables;
  fs::path spare_python;  // its pip is asked where the user has none
  fs::path folder = ".";  // where relative paths start
  fs::path file;          // a requirement file, or none
};

// Nothing where no Python has a pip. Throws where pip refuses its configuration or a file.
std::optional<PipAnswer> ask_pip(const PipQuestion& question);

// Has the user's pip put one wheel into an empty `folder`, from the user's indexes. `options` say
// which Python and platforms it is for. Throws where there is none.
fs::path download_wheel(const std::string& requirement, const Strings& options,
                        const fs::path& folder);

// The answer for a machine with no pip, where only the variables can be known.
PipAnswer answer_from_variables(Variables variables);

// The answer for this process's variables.
const PipAnswer& users_pip();

// The settings as variables for a pip that cannot see the user's files.
Variables variables_for_pip(const PipSettings& settings);

// Makes pip and uv use `index` in place of the user's, unless it is empty, and ask `extra` before
// the user's own extra indexes.
void use_indexes(const std::string& index, const Strings& extra, Variables& variables);

// Adds the settings to `variables` for uv. uv's own variables win, except over a file's index.
void add_variables_for_uv(const PipAnswer& answer, Variables& variables);

// All that says where packages come from, as text with no password in it. Empty for the default.
std::string describe_indexes(const PipAnswer& answer, Variables variables);

// The lines that constrain versions, as text with no password in it.
std::string describe_constraints(const std::vector<RequirementLine>& lines);

}  // namespace felloe::tools
