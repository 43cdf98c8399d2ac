#include "tools/network.hpp"

#include <chrono>
#include <thread>

#include "base/file.hpp"
#include "base/interrupt.hpp"
#include "base/log.hpp"
#include "tools/venv.hpp"

namespace felloe::tools {
namespace {

Variables select_variables(const Strings& patterns) {
  Variables selected = current_variables();
  std::erase_if(selected, [&](const auto& item) { return !glob_match_any(patterns, item.first); });
  return selected;
}

}  // namespace

Variables network_variables() {
  static const Strings names = split_words(
      "http_proxy https_proxy ftp_proxy all_proxy no_proxy HTTP_PROXY HTTPS_PROXY FTP_PROXY "
      "ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR SSL_CLIENT_CERT CURL_CA_BUNDLE "
      "REQUESTS_CA_BUNDLE GIT_SSL_CAINFO NETRC PIP_*INDEX* PIP_FIND_LINKS PIP_*CERT PIP_PROXY "
      "PIP_TRUSTED_HOST PIP_*TIMEOUT PIP_RETRIES PIP_CONFIG_FILE UV_*INDEX* UV_FIND_LINKS "
      "UV_HTTP_* UV_INSECURE_HOST UV_NATIVE_TLS UV_SYSTEM_CERTS UV_CONFIG_FILE "
      "UV_KEYRING_PROVIDER UV_PYTHON_DOWNLOADS_JSON_URL UV_*_INSTALL_MIRROR PIP_CONSTRAINT "
      "PIP_PRE");
  Variables variables = select_variables(names);
  // Commands have another home folder.
  if (const auto home = home_folder()) {
    const fs::path config = variable("XDG_CONFIG_HOME").value_or((*home / ".config").string());
    for (const auto& [name, file] : {std::pair("NETRC", *home / ".netrc"),
                                     {"PIP_CONFIG_FILE", config / "pip/pip.conf"},
                                     {"PIP_CONFIG_FILE", *home / ".pip/pip.conf"}}) {
      std::error_code unreadable;
      if (fs::is_regular_file(file, unreadable)) variables.emplace(name, file.string());
    }
  }
  // Commands run in other folders.
  if (const auto found = variables.find("PIP_CONSTRAINT"); found != variables.end()) {
    Strings files = split_words(found->second);
    for (std::string& file : files) {
      if (!contains(file, "://")) file = file_argument(fs::absolute(file).string());
    }
    found->second = join(files, " ");
  }
  return variables;
}

Variables installer_variables() {
  Variables variables = network_variables();
  // With the user's home pip reads all of their files, and this variable would leave some out.
  if (!variable("PIP_CONFIG_FILE")) variables.erase("PIP_CONFIG_FILE");
  variables.merge(select_variables(split_words(
      "PATH HOME TMPDIR XDG_CONFIG_HOME CONDARC MAMBARC FELLOE_CONDA_CHANNEL CONDA_*CHANNEL* "
      "MAMBA_*CHANNEL* CONDA_*SSL* MAMBA_*SSL* MAMBA_CACERT_PATH CONDA_REMOTE_* MAMBA_REMOTE_*")));
  return variables;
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
