// libcrypto can load plug-ins and look up hosts. In a static program both would load parts of
// whatever glibc the machine has, so the linker sends those calls here, where they fail.
#include <netdb.h>

extern "C" {

void* __wrap_dlopen(const char* /*file*/, int /*mode*/) {
  return nullptr;
}

int __wrap_getaddrinfo(const char* /*host*/, const char* /*service*/, const addrinfo* /*hints*/,
                       addrinfo** /*result*/) {
  return EAI_FAIL;
}

hostent* __wrap_gethostbyname(const char* /*host*/) {
  return nullptr;
}
}
