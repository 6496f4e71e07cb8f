#include "frame.h"

#include <unistd.h>

static pid_t loading_process;
static void (*_Atomic release_in_go)(struct ArrowArray*);

__attribute__((constructor)) static void note_process(void) {
  loading_process = getpid();
}

// Go's threads do not survive a fork, so entering Go there can hang. The child leaks instead.
static void release_unless_forked(struct ArrowArray* array) {
  if (getpid() == loading_process) {
    release_in_go(array);
  } else {
    array->release = 0;
  }
}

void guard_against_fork(struct ArrowArray* array) {
  release_in_go = array->release;  // the same function for every export
  array->release = release_unless_forked;
}

Header* header_at(uintptr_t address) {
  return (Header*)address;
}
