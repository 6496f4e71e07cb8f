#include "frame.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

extern void releaseExported(int64_t handle);  // arrow.go

typedef struct {
  const void* buffers[2];
  int64_t handle;
} Export;

// This lies just before the memory of a block.
typedef struct {
  _Atomic int64_t owners;
  int64_t size;
  void* allocation;
} Block;

// JAX copies an array that is not aligned to this many bytes.
enum { alignment = 64 };

static _Atomic int64_t bytes_in_blocks;

void* new_block(int64_t size) {
  char* allocation = malloc(sizeof(Block) + alignment + size);
  if (!allocation) return NULL;
  char* memory = allocation + sizeof(Block);
  Block* block = (Block*)(memory + -(uintptr_t)memory % alignment) - 1;
  block->owners = 1, block->size = size, block->allocation = allocation;
  bytes_in_blocks += size;
  return block + 1;
}

void release_block(void* memory) {
  Block* block = (Block*)memory - 1;
  if (--block->owners > 0) return;
  bytes_in_blocks -= block->size;
  free(block->allocation);
}

int64_t live_bytes(void) {
  return bytes_in_blocks;
}

static bool forked;

static void note_fork(void) {
  forked = true;
}

__attribute__((constructor)) static void watch_for_forks(void) {
  pthread_atfork(NULL, NULL, note_fork);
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
  if (owner->handle && !forked) releaseExported(owner->handle);
  if (!owner->handle) release_block((void*)owner->buffers[1]);
  free(owner);
  array->release = NULL;
}

bool export_values(struct ArrowArray* array, const void* values, int64_t length, int64_t handle) {
  Export* owner = malloc(sizeof *owner);
  if (!owner) return false;
  if (!handle) ((Block*)values - 1)->owners++;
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
