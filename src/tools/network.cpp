#include "tools/network.hpp"

#include <chrono>
#include <thread>

#include "base/file.hpp"
#include "base/interrupt.hpp"
#include "base/log.hpp"

namespace felloe::tools {
namespace {

Variables select_variables(const Strings& patterns) {
  Variables selected = current_variables();
  std::erase_if(selected, [&](const auto& item) { return !glob_match_any(patterns, item.first); });
  return selected;
}

// In the order in which pip reads them; a later one wins.
std::vector<fs::path> pip_files() {
  const fs::path home = variable("HOME").value_or("/nonexistent");
  const auto named = variable("PIP_CONFIG_FILE");
  if (named == "/dev/null") return {};
  return {"/etc/xdg/pip/pip.conf", "/etc/pip.conf", home / ".pip/pip.conf",
          fs::path(variable("XDG_CONFIG_HOME").value_or(home / ".config")) / "pip/pip.conf",
          named.value_or("")};
}

void read_pip_file(const fs::path& file, Variables& settings) {
  bool applies = false;
  std::string key;
  for (const std::string& line : split_lines(read_file(file))) {
    const std::string_view text = trim(line);
    const std::size_t sign = text.find_first_of("=:");
    if (text.empty() || text[0] == '#' || text[0] == ';') continue;
    if (text[0] == '[') {
      applies = text == "[global]" || text == "[install]";
      key.clear();
    } else if (!key.empty() && (line[0] == ' ' || line[0] == '\t')) {
      settings[key] += fmt::format(" {}", text);
    } else if (applies && sign != std::string_view::npos) {
      key = "PIP_" + to_upper(replace_all(trim(text.substr(0, sign)), "-", "_"));
      settings[key] = trim(text.substr(sign + 1));
    }
  }
}

Variables pip_settings() {
  Variables settings;
  for (const fs::path& file : pip_files()) {
    std::error_code unreadable;
    if (fs::is_regular_file(file, unreadable)) read_pip_file(file, settings);
  }
  for (const auto& [name, value] : select_variables({"PIP_*"})) settings[name] = value;
  return settings;
}

}  // namespace

Variables network_variables() {
  static const Strings names = split_words(
      "http_proxy https_proxy ftp_proxy all_proxy no_proxy HTTP_PROXY HTTPS_PROXY FTP_PROXY "
      "ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR SSL_CLIENT_CERT CURL_CA_BUNDLE "
      "REQUESTS_CA_BUNDLE GIT_SSL_CAINFO NETRC PIP_*INDEX* PIP_FIND_LINKS PIP_*CERT PIP_PROXY "
      "PIP_TRUSTED_HOST PIP_*TIMEOUT PIP_RETRIES PIP_CONFIG_FILE UV_*INDEX* UV_FIND_LINKS "
      "UV_HTTP_* UV_INSECURE_HOST UV_NATIVE_TLS UV_SYSTEM_CERTS UV_CONFIG_FILE "
      "UV_KEYRING_PROVIDER");
  return select_variables(names);
}

Variables installer_variables() {
  Variables variables = network_variables();
  variables.merge(select_variables(split_words(
      "PATH HOME TMPDIR XDG_CONFIG_HOME CONDARC MAMBARC FELLOE_CONDA_CHANNEL CONDA_*CHANNEL* "
      "MAMBA_*CHANNEL* CONDA_*SSL* MAMBA_*SSL* MAMBA_CACERT_PATH CONDA_REMOTE_* MAMBA_REMOTE_*")));
  return variables;
}

Variables pip_settings_for_uv() {
  Variables pip = pip_settings();
  Strings links = split_words(pip["PIP_FIND_LINKS"]);
  // pip ignores a missing folder but uv fails on it, so leave such folders out.
  std::erase_if(links, [](const std::string& link) {
    std::error_code unreadable;
    return !contains(link, "://") && !fs::exists(link, unreadable);
  });
  for (std::string& link : links) {
    if (!contains(link, "://")) link = fs::absolute(link).string();
  }
  const std::string system_bundle = "/etc/ssl/certs/ca-certificates.crt";
  if (pip["PIP_CERT"].empty() && fs::exists(system_bundle)) pip["PIP_CERT"] = system_bundle;
  Variables uv{
      {"UV_INDEX_URL", variable("UV_DEFAULT_INDEX") ? "" : pip["PIP_INDEX_URL"]},
      {"UV_EXTRA_INDEX_URL", std::string(trim(pip["PIP_EXTRA_INDEX_URL"]))},
      {"UV_FIND_LINKS", join(links, ",")},
      {"UV_INSECURE_HOST", std::string(trim(pip["PIP_TRUSTED_HOST"]))},
      {"SSL_CERT_FILE", variable("REQUESTS_CA_BUNDLE").value_or(pip["PIP_CERT"])},
      {"SSL_CLIENT_CERT", pip["PIP_CLIENT_CERT"]},
      {"ALL_PROXY", pip["PIP_PROXY"]},
      {"UV_HTTP_RETRIES", "5"},
  };
  std::erase_if(uv, [](const auto& item) { return item.second.empty() || variable(item.first); });
  return uv;
}

bool pip_uses_no_index() {
  return has({"1", "true", "yes", "on"}, to_lower(pip_settings()["PIP_NO_INDEX"]));
}

bool with_retries(std::string_view what, const std::function<bool()>& attempt) {
  for (const int seconds : {1, 4}) {
    if (attempt()) return true;
    log_line(fmt::format("{} failed; trying again in {} s", what, seconds));
    for (int tenth = 0; tenth < seconds * 10; ++tenth) {
      check_interrupt();
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
  }
  return attempt();
}

}  // namespace felloe::tools
