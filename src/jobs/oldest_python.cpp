#include "jobs/oldest_python.hpp"

#include <algorithm>

#include "base/interrupt.hpp"
#include "base/log.hpp"
#include "jobs/observation.hpp"
#include "jobs/wheel_test.hpp"
#include "recipe/values.hpp"
#include "scan/rules.hpp"
#include "wheel/version.hpp"

namespace felloe::jobs {
namespace {

// The installer and the load check run on no older Python.
constexpr Series oldest_testable{3, 8};

TestJob::Spec with_python(TestJob::Spec spec, const Interpreter& python) {
  spec.setup.settings.python = python;
  spec.setup.settings.axes["python"] = python.name();
  return spec;
}

// Whether the job's own Python has shown a fault of that file already.
bool is_known(const scan::Finding& finding, const scan::Findings& known) {
  return std::ranges::any_of(known, [&](const scan::Finding& other) {
    return other.rule == finding.rule && other.path == finding.path &&
           other.subject == finding.subject;
  });
}

}  // namespace

std::optional<Series> oldest_claimed_python(const wheel::WheelName& name,
                                            const wheel::Metadata& metadata) {
  constexpr unsigned first_with_stable_abi = 2;
  constexpr unsigned last_minor = 99;
  if (!has(name.abi_tags, "abi3") && !has(name.abi_tags, "abi3t")) return std::nullopt;
  const auto allowed = wheel::SpecifierSet::parse(metadata.get("Requires-Python").value_or(""));
  bool is_tagged = has(name.python_tags, "cp3");
  for (Series python{3, first_with_stable_abi}; python.minor <= last_minor; ++python.minor) {
    if (has(name.python_tags, "cp" + python.text(""))) is_tagged = true;
    // The last patch release stands for the series, as in ">=3.9.2".
    if (is_tagged && allowed.contains(wheel::Version::parse(python.text() + ".99"))) return python;
  }
  return std::nullopt;
}

OldestPython::OldestPython(const wheel::Wheel& wheel, const TestJob::Spec& spec,
                           const FinishJob::Output& finished, bool has_gpu,
                           const Resources& resources)
    : wheel_(wheel), spec_(spec), finished_(finished), has_gpu_(has_gpu), resources_(resources) {}

scan::Findings OldestPython::test(const scan::Findings& known) const {
  const std::optional<Interpreter>& builder = finished_.built_with;
  if (!builder || builder != spec_.setup.settings.python) return {};
  const auto claimed = oldest_claimed_python(wheel_.name(), wheel_.metadata());
  if (!claimed || *claimed >= builder->version) return {};

  scan::Findings findings;
  scan::FindingCollector collector(findings, "");
  Interpreter oldest = *builder;
  oldest.version = std::max(*claimed, oldest_testable);
  // Whoever builds with the oldest Python that felloe offers can do no better.
  if (builder->version > recipe::supported_pythons().front().version) {
    collector.add("FE7020",
                  fmt::format("the wheel claims Python {}, but was built with the headers of {}",
                              claimed->text(), builder->name()));
  }
  if (*claimed < oldest_testable) {
    collector.add("FE7021", fmt::format("the wheel claims Python {}, but felloe tests on none "
                                        "before {}",
                                        claimed->text(), oldest_testable.text()));
  }
  try {
    test_on(oldest, known, findings);
  } catch (const Error& error) {
    check_interrupt();
    if (resources_.provisioner.delegated()) throw;
    Observer(spec_.setup, resources_)
        .cannot_be_reused(fmt::format("it could not test on Python {}", oldest.name()));
    collector.add("FE7021",
                  mask_secrets(fmt::format("the wheel was not tested on Python {}, which it "
                                           "claims: {}",
                                           oldest.name(), error.what())),
                  "untested");
  }
  return findings;
}

// Throws where the test cannot be set up.
void OldestPython::test_on(const Interpreter& python, const scan::Findings& known,
                           scan::Findings& findings) const {
  log_stage(fmt::format("testing on Python {} too, since the wheel claims it", python.name()));
  const TestJob::Spec spec = with_python(spec_, python);
  Workspace workspace({.parent = resources_.workspace.folder(),
                       .project = spec.setup.source.project,
                       .keep = true});  // it goes with the job's own
  const Resources resources{resources_.placement, resources_.attempt, workspace,
                            resources_.provisioner, resources_.journal};
  WheelTest test(spec, finished_, has_gpu_, resources);
  test.install_requirements();
  if (resources.placement.only_fetch) return;
  test.install_wheel();
  test.run_before();

  bool loads = true;
  for (const scan::Finding& finding : test.check_loading()) {
    if (finding.level != scan::Level::error || is_known(finding, known)) continue;
    scan::FindingCollector(findings, finding.path)
        .add("FE7022", fmt::format("on Python {}, {}", python.name(), finding.message),
             finding.subject);
    loads = false;
  }
  try {
    if (loads) test.run_command();
  } catch (const Error& error) {
    check_interrupt();
    scan::FindingCollector(findings, "")
        .add("FE7023", mask_secrets(fmt::format("on Python {}, which the wheel claims, {}",
                                                python.name(), error.what())));
  }
}

}  // namespace felloe::jobs
