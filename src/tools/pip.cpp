#include "tools/pip.hpp"

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/glob.hpp"
#include "base/json.hpp"
#include "base/named_secrets.hpp"
#include "base/process.hpp"
#include "base/secret.hpp"
#include "tools/network.hpp"
#include "tools/pip_memory.hpp"
#include "tools/venv.hpp"

namespace felloe::tools {
namespace {

void erase_empty(Variables& variables) {
  std::erase_if(variables, [](const auto& item) { return item.second.empty(); });
}

// The user's Python may need the user's own variables to start.
Variables with_pythons_variables(Variables variables) {
  for (const char* name : {"PATH", "LD_LIBRARY_PATH", "PYENV_VERSION", "SYSTEMROOT", "USERPROFILE",
                           "APPDATA", "PROGRAMDATA", "XDG_CONFIG_DIRS"}) {
    if (const auto value = variable(name)) variables[name] = *value;
  }
  return variables;
}

}  // namespace

std::optional<PipAnswer> ask_pip(const PipQuestion& question) {
  const Variables variables = with_pythons_variables(question.variables);
  const std::string script(embedded_file("python/ask_pip.py"));

  for (const fs::path& python :
       {find_program(system_python_name).value_or(fs::path()), question.spare_python}) {
    if (python.empty()) continue;
    const PipMemory memory(python, variables);
    if (auto known = question.file.empty() ? memory.recall() : std::nullopt) return known;

    Command command{{python, "-I", "-c", script, question.folder}, variables};
    if (!question.file.empty()) command.arguments.push_back(question.file);
    const CapturedOutput output = run_captured(command);
    if (!output.exit.ok()) continue;
    const Json answer = parse_json(output.out, "pip's answer");
    if (answer.is_null()) continue;
    if (answer.contains("error")) fail("pip: {}", mask_secrets(answer.at("error").text()));
    if (const Json* grounds = answer.find("grounds"))
      memory.remember(answer.get<PipAnswer>(), grounds->get<PipGrounds>());
    return answer.get<PipAnswer>();
  }
  return std::nullopt;
}

fs::path download_wheel(const std::string& requirement, const Strings& options,
                        const fs::path& folder) {
  const auto python = find_program(system_python_name);
  if (!python) fail("there is no {} whose pip could download it", system_python_name);
  Command command{split_words("-I -m pip download --quiet --no-input --disable-pip-version-check "
                              "--no-deps --only-binary :all: --ignore-requires-python --retries 2"),
                  with_pythons_variables(installer_variables())};
  command.arguments.insert(command.arguments.begin(), python->string());
  // Constraints are about what gets installed.
  command.variables->erase("PIP_CONSTRAINT");
  extend(command.arguments, options);
  extend(command.arguments, {"--dest", folder, requirement});
  const CapturedOutput output = run_captured(command);
  const Strings wheels = find_matches(folder, "*.whl");
  if (output.exit.ok() && wheels.size() == 1) return folder / wheels.front();
  const Strings lines = split_lines(trim(mask_secrets(output.err)));
  throw Error(fmt::format("pip gave no such wheel of {}: {}", requirement,
                          lines.empty() ? output.exit.describe() : lines.back()),
              "check the version and pip's index, or give the path of the earlier wheel");
}

PipAnswer answer_from_variables(Variables variables) {
  PipAnswer answer;
  answer.settings = {
      .index = variables["PIP_INDEX_URL"],
      .extra_indexes = split_words(variables["PIP_EXTRA_INDEX_URL"]),
      .no_index = has({"1", "true", "yes", "on"}, to_lower(variables["PIP_NO_INDEX"])),
      .trusted_hosts = split_words(variables["PIP_TRUSTED_HOST"]),
      .cert = variables["PIP_CERT"],
      .client_cert = variables["PIP_CLIENT_CERT"],
      .proxy = variables["PIP_PROXY"],
      .constraints = split_words(variables["PIP_CONSTRAINT"])};
  for (const std::string& link : split_words(variables["PIP_FIND_LINKS"])) {
    std::error_code unreadable;
    if (contains(link, "://")) {
      answer.settings.find_links.push_back(link);
    } else if (fs::exists(link, unreadable)) {
      answer.settings.find_links.push_back(fs::absolute(link).string());
      answer.local_sources.push_back(fs::absolute(link).string());
    }
  }
  return answer;
}

const PipAnswer& users_pip() {
  static const PipAnswer answer = ask_pip({.variables = installer_variables()})
                                      .value_or(answer_from_variables(installer_variables()));
  return answer;
}

Variables variables_for_pip(const PipSettings& settings) {
  Variables variables{{"PIP_INDEX_URL", settings.index},
                      {"PIP_EXTRA_INDEX_URL", join(settings.extra_indexes, " ")},
                      {"PIP_NO_INDEX", settings.no_index ? "1" : ""},
                      {"PIP_FIND_LINKS", join(settings.find_links, " ")},
                      {"PIP_TRUSTED_HOST", join(settings.trusted_hosts, " ")},
                      {"PIP_PRE", settings.prereleases ? "1" : ""},
                      {"PIP_CERT", settings.cert},
                      {"PIP_CLIENT_CERT", settings.client_cert},
                      {"PIP_PROXY", settings.proxy},
                      {"PIP_CONSTRAINT", join(settings.constraints, " ")}};
  erase_empty(variables);
  return variables;
}

void use_indexes(const std::string& index, const Strings& extra, Variables& variables) {
  if (!index.empty()) {
    add_logins(index);
    for (const char* name : {"PIP_INDEX_URL", "UV_INDEX_URL", "UV_DEFAULT_INDEX"})
      variables[name] = index;
  }
  if (extra.empty()) return;
  for (const std::string& url : extra) add_logins(url);
  // The variable hides what pip's files say, so that goes into it too.
  Strings all = extra;
  extend(all, users_pip().settings.extra_indexes);
  variables["PIP_EXTRA_INDEX_URL"] = join(all, " ");
  for (const char* name : {"UV_INDEX", "UV_EXTRA_INDEX_URL"}) {
    if (variables.contains(name)) variables[name] = join(extra, " ") + " " + variables[name];
  }
}

void add_variables_for_uv(const PipAnswer& answer, Variables& variables) {
  const PipSettings& pip = answer.settings;
  if (answer.files_name_index) {
    for (const char* name : {"UV_DEFAULT_INDEX", "UV_INDEX_URL"}) variables.erase(name);
  }
  std::string cert = pip.cert;
  // The system's certificates, as Debian, Red Hat, SUSE and Alpine keep them.
  for (const char* bundle :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (cert.empty() && fs::exists(bundle)) cert = bundle;
  }
  if (variables.contains("REQUESTS_CA_BUNDLE")) cert = variables.at("REQUESTS_CA_BUNDLE");

  Variables uv{{"UV_INDEX_URL", variables.contains("UV_DEFAULT_INDEX") ? "" : pip.index},
               {"UV_EXTRA_INDEX_URL", join(pip.extra_indexes, " ")},
               {"UV_FIND_LINKS", join(pip.find_links, ",")},
               {"UV_INSECURE_HOST", join(pip.trusted_hosts, " ")},
               {"UV_PRERELEASE", pip.prereleases ? "allow" : ""},
               {"SSL_CERT_FILE", cert},
               {"SSL_CLIENT_CERT", pip.client_cert},
               {"ALL_PROXY", pip.proxy},
               {"UV_HTTP_RETRIES", "5"}};
  erase_empty(uv);
  variables.merge(uv);
}

std::string describe_indexes(const PipAnswer& answer, Variables variables) {
  add_variables_for_uv(answer, variables);
  Strings parts;
  if (answer.settings.no_index) parts.emplace_back("no index");
  for (const char* name : {"UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL",
                           "UV_FIND_LINKS", "UV_INDEX_STRATEGY", "UV_PRERELEASE"}) {
    if (!variables[name].empty()) parts.push_back(fmt::format("{}={}", name, variables[name]));
  }
  if (fs::is_regular_file(variables["UV_CONFIG_FILE"]))
    parts.push_back(read_file(variables["UV_CONFIG_FILE"]));
  return mask_secrets(join(parts, "\n"));
}

std::string describe_constraints(const std::vector<RequirementLine>& lines) {
  Strings texts;
  for (const RequirementLine& line : lines) {
    if (line.is_constraint) texts.push_back(line.text);
  }
  return mask_secrets(join(texts, "\n"));
}

}  // namespace felloe::tools
