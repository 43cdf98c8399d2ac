// One test of one wheel with one Python, on a machine that can at least load it.
#pragma once

#include "jobs/installed_wheel.hpp"
#include "jobs/load_plan.hpp"
#include "jobs/resources.hpp"
#include "jobs/test_job.hpp"

namespace felloe::jobs {

// These parts are the same for a test in a bundle. The main wheel comes first.
std::vector<wheel::Wheel> open_wheels(const FinishJob::Output& finished,
                                      const Workspace& workspace);
fs::path check_out_extras(const FinishJob::Output& finished, const Workspace& workspace);
LoadSettings load_settings(const TestJob::Spec& spec, const FinishJob::Output& finished,
                           const fs::path& venv, const fs::path& site_packages);
// Masks and shortens the messages.
void make_printable(std::vector<LoadOutcome>& outcomes, const fs::path& site_packages);

// Its methods are steps, called in this order. Each throws where it fails.
class WheelTest {
 public:
  // Opens the environment and the runner. The arguments must outlast this object.
  WheelTest(const TestJob::Spec& spec, const FinishJob::Output& finished, bool has_gpu,
            const Resources& resources);

  const wheel::Wheel& wheel() const { return wheels_.front(); }
  std::string runner_name() const { return runner_->name(); }
  bool waits_for_gpu() const { return spec_.test.needs_gpu() && !has_gpu_; }

  // A job that only fetches stops after this.
  void install_requirements();
  RuntimeFacts install_wheel();
  void run_before() const;
  // The findings are not judged.
  scan::Findings check_loading() const;
  void run_command() const;

 private:
  void add_warning(const std::string& warning) const;
  void use_driver_stubs();
  void check_installed(const std::string& actor) const;
  // Such as "test.command", or "test.stages.gpu.command".
  std::string key(std::string_view name) const;
  scan::Findings check_loading_of(const wheel::Wheel& wheel) const;
  fs::path write_script(const std::string& name) const;
  void run_script(const std::string& name, const Strings& arguments, std::string_view what) const;

  const TestJob::Spec& spec_;
  const FinishJob::Output& finished_;
  const Resources& resources_;
  bool has_gpu_;
  fs::path folder_;
  std::vector<wheel::Wheel> wheels_;  // the main one first
  std::unique_ptr<environment::Environment> environment_;
  std::unique_ptr<runner::Runner> runner_;
  std::optional<tools::Venv> venv_;
  std::vector<InstalledWheel> installed_;
};

}  // namespace felloe::jobs
