// How each CI service spells what all pipelines have: runners, matrices, secrets and conditions.
#pragma once

#include <memory>

#include "base/named_enum.hpp"
#include "base/system.hpp"

namespace felloe::ci {

enum class Service { github, azure, gitlab };
constexpr auto names_of(Service) {
  return enum_names("github", "azure", "gitlab");
}

enum class RefKind { branch, tag };

// One run of a job's matrix.
struct MatrixEntry {
  std::string group;
  std::string builds;  // the value of --only
  std::string stages;  // the value of --stage, in a job that tests
};

class Dialect {
 public:
  static std::unique_ptr<Dialect> of(Service service);
  virtual ~Dialect() = default;

  // The labels of the service's own machine that GitHub calls `hosted`, or else of the user's.
  virtual Strings labels_for(const std::string& hosted) const = 0;
  virtual Strings gpu_labels() const { return {"gpu"}; }
  // No labels stand for the service's usual Linux machine.
  virtual std::string runner(const Strings& labels) const = 0;
  // The longest job that such a machine allows.
  virtual unsigned most_minutes(const Strings& labels) const = 0;
  virtual std::string matrix_line(const MatrixEntry& entry) const = 0;

  // Lines of a step's `env`. Each is empty where the service passes the variable by itself.
  virtual std::string secret_line(const std::string& name) const = 0;
  virtual std::string signing_secret_line(const std::string& name) const {
    return secret_line(name);
  }
  virtual std::string variable_line(const std::string& /*name*/) const { return ""; }

  // The services have no globs in their conditions. What lies between a pattern's fixed start and
  // end is left to `felloe publish`.
  virtual std::string is_ref(RefKind kind, const std::string& glob) const = 0;
  virtual std::string is_scheduled(bool wanted) const = 0;
  virtual std::string any_of(const Strings& conditions) const;
  virtual std::string all_of(const Strings& conditions) const;
  // The pattern that starts the pipeline for at least the refs of `glob`.
  virtual std::string trigger(const std::string& glob) const;

  // Whether PyPI can take the service's word for who uploads.
  virtual bool has_trusted_publishing() const { return true; }
  // For text of the user's, in a script or a quoted value.
  virtual std::string without_expressions(std::string_view text) const;

  std::string quoted(std::string_view text) const;
  std::string list(Strings items) const;
};

// Has an underscore for each character that is no letter or digit.
std::string identifier(std::string text);
// The words as one line of a script.
std::string script_line(Strings words);

}  // namespace felloe::ci
