// The memory that one call shares with Python. python/trackgraph/_bridge/layout.py mirrors it.
#include <stdbool.h>
#include <stdint.h>

// As in the specification of the Arrow C data interface.
struct ArrowArray {
  int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  struct ArrowArray** children;
  struct ArrowArray* dictionary;
  void (*release)(struct ArrowArray*);
  void* private_data;
};

// One array, going in or out.
typedef struct {
  int64_t element;  // an array.Type, and 0 for no array
  int64_t on_gpu;   // 0 for the host; going out, the ordinal plus one
  int64_t length;
  uint64_t address;  // for a result that was copied, its offset among the copies
  int64_t stride;
  uint64_t stream;  // the producer's, or 0 if the data is complete
  int64_t handle;   // going out, what Python releases to free a GPU array
  struct ArrowArray host;
  const void *validity, *values;  // going in, the two buffers that host.buffers points to
} Slot;

// After the header come the inputs' slots, the outputs' slots, and copies of small host results.
typedef struct {
  int64_t inputs;
  int64_t outputs;  // going in, the room; going out, the number
  int64_t copies;   // the same, in bytes
  int64_t threads;
  int64_t interruptible;
  int64_t handed;  // going out, the handle that the reply holds, if any
} Header;

Header* header_at(uintptr_t address);

// The release callback of an input, whose memory Python keeps until the call returns.
void release_borrowed(struct ArrowArray* array);

// Returns memory with one owner, or NULL. It is freed when its last owner releases it.
void* new_block(int64_t size);
void release_block(void* block);
int64_t live_bytes(void);

// Describes values that a handle keeps alive. Without a handle they are a block, which gains an
// owner. Returns false if memory has run out.
bool export_values(struct ArrowArray* array, const void* values, int64_t length, int64_t handle);

// Releases the slots' Arrow arrays, apart from those that a consumer has moved away.
void release_slots(Slot* slots, int64_t count);
