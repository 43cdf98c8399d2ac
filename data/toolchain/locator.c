// Start-up code for one bundled library, which corrects paths that only the user's machine knows.
//
// conda leaves room behind each path that it writes into a library. The loader runs this before
// any code of that library, and it writes the right path there: one inside the installed wheel, or
// the first of several places that this system has.
#define _GNU_SOURCE
#include <limits.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// In `wanted`, this byte stands for the folder that this file was loaded from.
#define OWN_FOLDER '\1'

struct choice {
  uintptr_t address;    // of the string, from the library's load address
  size_t room;          // with the final NUL
  const char *written;  // what the file has there
  const char *probe;    // a file that must exist for this choice, or nothing
  const char *wanted;
};

// The choices for one string are next to each other, the best first.
static const struct choice choices[] = {
#include "choices.h"
};

static char own_folder[PATH_MAX];

static const ElfW(Phdr) *segment_of(const struct dl_phdr_info *object, uintptr_t address,
                                    size_t size) {
  for (int i = 0; i < object->dlpi_phnum; ++i) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
    if (segment->p_type == PT_LOAD && (segment->p_flags & PF_R) && address >= segment->p_vaddr &&
        address - segment->p_vaddr + size <= segment->p_filesz)
      return segment;
  }
  return NULL;
}

static int find_own_folder(struct dl_phdr_info *object, size_t size, void *unused) {
  if (!segment_of(object, (uintptr_t)choices - object->dlpi_addr, 1)) return 0;
  char *folder = strdup(object->dlpi_name);
  char *slash = folder ? strrchr(folder, '/') : NULL;
  if (slash) *slash = '\0';
  if (!slash || !realpath(folder, own_folder)) own_folder[0] = '\0';
  free(folder);
  return 1;
}

// Gives 0 if the string does not fit. One that filled its room keeps its length, which the library
// may have compiled in, by more slashes in front.
static int write_choice(const struct choice *choice, char *place) {
  size_t length = 0;
  for (const char *c = choice->wanted; *c; ++c) {
    if (*c == OWN_FOLDER && !own_folder[0]) return 0;
    length += *c == OWN_FOLDER ? strlen(own_folder) : 1;
  }
  if (length >= choice->room) return 0;
  const size_t slashes = strlen(choice->written) == choice->room - 1 ? choice->room - 1 - length : 0;
  memset(place, 0, choice->room);
  memset(place, '/', slashes);
  place += slashes;
  for (const char *c = choice->wanted; *c; ++c) {
    if (*c == OWN_FOLDER) {
      place = stpcpy(place, own_folder);
    } else {
      *place++ = *c;
    }
  }
  return 1;
}

// The library is known by its content, since its file name has a hash of this very file in it.
static int correct_object(struct dl_phdr_info *object, size_t size, void *data) {
  const struct choice *choice = data;
  const ElfW(Phdr) *segment = segment_of(object, choice->address, choice->room);
  char *place = (char *)(object->dlpi_addr + choice->address);
  if (!segment || strncmp(place, choice->written, choice->room) != 0) return 0;

  const size_t in_page = (uintptr_t)place % sysconf(_SC_PAGESIZE);
  const int access = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                     (segment->p_flags & PF_X ? PROT_EXEC : 0);
  int done = 0;
  if (mprotect(place - in_page, in_page + choice->room, access | PROT_WRITE) == 0) {
    done = write_choice(choice, place);
    mprotect(place - in_page, in_page + choice->room, access);
  }
  if (!done)
    fprintf(stderr, "warning: cannot correct the path %s in %s\n", place, object->dlpi_name);
  return 0;
}

__attribute__((constructor)) static void correct_paths(void) {
  dl_iterate_phdr(find_own_folder, NULL);
  uintptr_t settled = 0;
  for (size_t i = 0; i < sizeof choices / sizeof *choices; ++i) {
    const struct choice *choice = &choices[i];
    if (choice->address == settled || (choice->probe[0] && access(choice->probe, R_OK) != 0))
      continue;
    settled = choice->address;
    if (strcmp(choice->wanted, choice->written) != 0)
      dl_iterate_phdr(correct_object, (void *)choice);
  }
}
