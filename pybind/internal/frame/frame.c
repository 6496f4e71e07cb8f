#include "frame.h"

#include <stdlib.h>
#include <unistd.h>

extern void releaseExported(int64_t handle);  // arrow.go

typedef struct {
  const void* buffers[2];
  int64_t handle;
} Export;

static pid_t loading_process;

__attribute__((constructor)) static void note_process(void) {
  loading_process = getpid();
}

Header* header_at(uintptr_t address) {
  return (Header*)address;
}

void release_borrowed(struct ArrowArray* array) {
  array->release = NULL;
}

static void release_export(struct ArrowArray* array) {
  Export* owner = array->private_data;
  // Go's threads do not survive a fork, so entering Go there can hang. The child leaks instead.
  if (getpid() == loading_process) releaseExported(owner->handle);
  free(owner);
  array->release = NULL;
}

bool export_values(struct ArrowArray* array, const void* values, int64_t length, int64_t handle) {
  Export* owner = malloc(sizeof *owner);
  if (!owner) return false;
  *owner = (Export){{NULL, values}, handle};
  *array = (struct ArrowArray){.length = length,
                               .n_buffers = 2,
                               .buffers = owner->buffers,
                               .release = release_export,
                               .private_data = owner};
  return true;
}

void release_slots(Slot* slots, int64_t count) {
  for (Slot* slot = slots; slot < slots + count; slot++) {
    if (slot->host.release) slot->host.release(&slot->host);
  }
}
