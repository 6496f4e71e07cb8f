// The memory that one call shares with Python. python/trackgraph/_frame.py mirrors it.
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
  uint64_t address;
  int64_t stride;
  uint64_t token;  // going in, the producer's stream or 0; going out, the array's handle
  struct ArrowArray host;
} Slot;

// The inputs' slots follow the header, and the outputs' follow those.
typedef struct {
  int64_t inputs;
  int64_t outputs;  // going in, the room; going out, the number
  int64_t threads;
  int64_t interruptible;
} Header;

Header* header_at(uintptr_t address);
void guard_against_fork(struct ArrowArray* array);
