// Masks floating-point traps while Go runs. build_extension.py includes this in gopy's C file.
//
// ACTS's Sequencer turns traps on, but the engine relies on infinities and NaN. A new thread
// inherits the traps of the one that starts it, and Go may start threads whenever it is entered. So
// every entry into Go is masked, and so is the start of Go's runtime.
#include <fenv.h>

typedef struct {
  int were_on;
  fenv_t environment;
} Traps;

static void mask_traps(Traps* traps) {
  // Saving the whole environment takes far longer than this look at it.
  if ((traps->were_on = fegetexcept() > 0)) feholdexcept(&traps->environment);
}

static void restore_traps(const Traps* traps) {
  if (traps->were_on) fesetenv(&traps->environment);
}

#define WITHOUT_TRAPS(statement) \
  do {                           \
    Traps traps;                 \
    mask_traps(&traps);          \
    statement;                   \
    restore_traps(&traps);       \
  } while (0)

// A constructor with a priority runs before Go's, which has none. The module's initialisation then
// restores the traps, on the same thread.
static Traps traps_of_importer;

__attribute__((constructor(101))) static void mask_traps_while_loading(void) {
  mask_traps(&traps_of_importer);
}
