#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>
#include <map>
#include <vector>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/sole_user.hpp"
#include "base/system.hpp"

namespace felloe {
namespace {

// Each line of the map is "INSIDE OUTSIDE COUNT".
bool is_sole_user() {
  if (!fs::exists("/proc/self/uid_map")) return false;
  const Strings map = split_words(read_file("/proc/self/uid_map"));
  return map.size() == 3 && map[0] == "0" && map[2] == "1";
}

std::vector<std::uint32_t> owner_calls() {
  std::vector<std::uint32_t> calls{SYS_fchown, SYS_fchownat};
#ifdef SYS_chown
  calls.insert(calls.end(), {SYS_chown, SYS_lchown});
#endif
  return calls;
}

std::vector<sock_filter> filter_for(std::uint32_t architecture) {
  constexpr sock_filter allow{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW};
  constexpr sock_filter succeed{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO};  // with an errno of 0
  constexpr std::uint16_t load = BPF_LD | BPF_W | BPF_ABS;
  constexpr std::uint16_t if_equal = BPF_JMP | BPF_JEQ | BPF_K;

  // A program for another architecture means other calls by the same numbers.
  std::vector<sock_filter> filter{{load, 0, 0, offsetof(seccomp_data, arch)},
                                  {if_equal, 1, 0, architecture},
                                  allow,
                                  {load, 0, 0, offsetof(seccomp_data, nr)}};
  for (const std::uint32_t call : owner_calls())
    filter.insert(filter.end(), {{if_equal, 0, 1, call}, succeed});
  filter.push_back(allow);
  return filter;
}

}  // namespace

void ignore_owner_changes_if_sole_user() {
  static const std::map<std::string, std::uint32_t> architectures{{"x86_64", AUDIT_ARCH_X86_64},
                                                                  {"aarch64", AUDIT_ARCH_AARCH64},
                                                                  {"ppc64le", AUDIT_ARCH_PPC64LE},
                                                                  {"s390x", AUDIT_ARCH_S390X},
                                                                  {"riscv64", AUDIT_ARCH_RISCV64}};
  const auto architecture = architectures.find(host_architecture());
  if (architecture == architectures.end() || !is_sole_user()) return;
  std::vector<sock_filter> filter = filter_for(architecture->second);
  const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
    fail_with_errno("filter the system calls of", "the container");
}

}  // namespace felloe
