/* Stands in for GCC's crtbegin.o, which zig does not have. It runs the destructors of a library's
   C++ objects when the library is unloaded, and not later, when their code is gone. */
__attribute__((visibility("hidden"))) void *__dso_handle = &__dso_handle;

void __cxa_finalize(void *library) __attribute__((weak));

__attribute__((destructor)) static void finalize(void) {
  if (__cxa_finalize) __cxa_finalize(__dso_handle);
}
