// Keeps a forked child out of the Go runtime that it has inherited. build_extension.py includes
// this in gopy's C file.
//
// A child has only the thread that forked. The runtime's other threads are gone, and may have held
// its locks, so any entry into it can hang. The child starts another runtime from a copy of this
// library: see python/trackgraph/_bridge/native.py. This file closes the three ways into the old
// one, which are calls, signals and the end of a thread.
#include <pthread.h>
#include <signal.h>

// Python frees the objects of the lost threads before it runs its own fork handlers. Their
// finalisers call Release, so only a check in C comes early enough.
static int is_dead;

#define RETURN_IF_DEAD()         \
  do {                           \
    if (is_dead) Py_RETURN_NONE; \
  } while (0)

// These are the signals that Go handles when it is a shared library.
static const int go_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGPIPE, SIGURG};
enum { go_signal_count = sizeof go_signals / sizeof *go_signals };
static struct sigaction before_go[go_signal_count], of_go[go_signal_count];

static void read_handlers(struct sigaction* handlers) {
  for (int i = 0; i < go_signal_count; i++) sigaction(go_signals[i], NULL, &handlers[i]);
}

// When a thread that has called Go ends, runtime/cgo enters Go through this pointer, if it is set.
extern void (*x_crosscall2_ptr)(void (*)(void*), void*, int, size_t);

static void abandon_runtime(void) {
  if (is_dead) return;
  is_dead = 1;
  x_crosscall2_ptr = NULL;
  struct sigaction present[go_signal_count];
  read_handlers(present);
  for (int i = 0; i < go_signal_count; i++) {
    // A handler that the program has installed since then stays.
    if (present[i].sa_sigaction == of_go[i].sa_sigaction) sigaction(go_signals[i], &before_go[i], NULL);
  }
}

// A constructor with a priority runs before Go's, which installs the handlers.
__attribute__((constructor(102))) static void note_handlers_before_go(void) {
  read_handlers(before_go);
}

// The module's initialisation calls this, after Go's constructor.
static void guard_against_forks(void) {
  read_handlers(of_go);
  pthread_atfork(NULL, NULL, abandon_runtime);
}
