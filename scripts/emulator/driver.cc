// The CUDA driver calls that gocore/internal/driver makes. All work happens at once, in order.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>

#include "threads.h"

thread_local float spare_shared_memory[1024];

namespace {

enum Status {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialized = 3,
  no_device = 100,
  no_binary_for_gpu = 209,
  not_found = 500,
  already_registered = 712
};

constexpr size_t full_capacity = size_t{4} << 30;

// Tests name this stream for one on which a CUDA graph is being recorded.
constexpr long captured_stream = 0xCA9;

// Arguments that do not fit the registers are passed on the stack, so a longer struct will do.
struct Arguments {
  char bytes[1024];
};

struct Kernel {
  void (*function)(Arguments);
  size_t argument_size;
};

std::mutex mutex;
std::map<char*, size_t> allocations, registered;
size_t allocated, capacity = full_capacity;
long allocations_until_failure = -1;

template <class T>
int give(T* result, T value) {
  *result = value;
  return success;
}

}  // namespace

extern "C" {

// For tests: the allocation after this many more fails. Returns how many of the last were left.
long emulatorFailAllocation(long after) {
  const std::lock_guard lock(mutex);
  std::swap(after, allocations_until_failure);
  return after;
}

// For tests: only so many bytes are free from now on, or with -1 as many as at first.
void emulatorLeaveFree(long bytes) {
  const std::lock_guard lock(mutex);
  capacity = bytes < 0 ? full_capacity : allocated + bytes;
}

int cuInit() {
  // Like the real driver, this one refuses a child that was forked after it had started.
  static const pid_t first_process = getpid();
  if (getpid() != first_process) return not_initialized;
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible && !*visible ? no_device : success;
}

int cuDriverGetVersion(int* version) {
  const char* pretended = std::getenv("TRACKGRAPH_EMULATED_VERSION");
  return give(version, pretended ? std::atoi(pretended) : 12040);
}

int cuDeviceGetAttribute(int* value, int attribute) {
  constexpr int multiprocessors = 16, capability_major = 75, cooperative_launch = 95,
                shared_memory = 97;
  std::map<int, int> values{{multiprocessors, 2},
                            {capability_major, 7},
                            {cooperative_launch, 1},
                            {shared_memory, sizeof spare_shared_memory}};
  return give(value, values[attribute]);
}

int cuMemAlloc_v2(char** address, size_t size) {
  const std::lock_guard lock(mutex);
  if (allocations_until_failure >= 0 && allocations_until_failure-- == 0) return out_of_memory;
  if (size > capacity - allocated) return out_of_memory;
  *address = static_cast<char*>(std::aligned_alloc(256, size));
  std::memset(*address, 0xA5, size);  // Nothing may rely on new memory being zero.
  allocated += allocations[*address] = size;
  return success;
}

int cuMemFree_v2(char* address) {
  const std::lock_guard lock(mutex);
  allocated -= allocations.at(address);
  allocations.erase(address);
  std::free(address);
  return success;
}

int cuMemHostRegister_v2(char* address, size_t size) {
  const std::lock_guard lock(mutex);
  const auto after = registered.lower_bound(address + size);
  const bool overlaps =
      after != registered.begin() && std::prev(after)->first + std::prev(after)->second > address;
  if (overlaps) return already_registered;
  registered[address] = size;
  return success;
}

int cuMemHostUnregister(char* address) {
  const std::lock_guard lock(mutex);
  return registered.erase(address) ? success : invalid_value;
}

int cuMemGetInfo_v2(size_t* free, size_t* total) {
  const std::lock_guard lock(mutex);
  *total = capacity;
  return give(free, capacity - allocated);
}

int cuPointerGetAttribute(int* ordinal, int, char* address) {
  const std::lock_guard lock(mutex);
  auto block = allocations.upper_bound(address);
  if (block == allocations.begin()) return invalid_value;
  --block;
  return address < block->first + block->second ? give(ordinal, 0) : invalid_value;
}

// Machine code is an ELF file, which only a real GPU can run.
int cuModuleLoadData(std::string** module, const char* code) {
  if (std::strncmp(code, "\177ELF", 4) == 0) return no_binary_for_gpu;
  return give(module, new std::string(code));
}

int cuModuleGetFunction(Kernel** kernel, const std::string* ptx, const char* name) {
  static void* const self = dlopen("libcuda.so.1", RTLD_NOW);
  const std::string parameter = std::string(" ") + name + "_param_0[";
  const size_t at = ptx->find(parameter);
  void* function = dlsym(self, name);
  if (at == std::string::npos || !function) return not_found;
  return give(kernel, new Kernel{reinterpret_cast<void (*)(Arguments)>(function),
                                 std::stoul(ptx->substr(at + parameter.size(), 8))});
}

int cuLaunchKernel(const Kernel* kernel, unsigned blocks, unsigned, unsigned, unsigned, unsigned,
                   unsigned, unsigned shared_bytes, void*, void** parameters) {
  Arguments arguments;
  std::memcpy(&arguments, parameters[0], kernel->argument_size);
  emulator::run_grid(blocks, shared_bytes, [&] { kernel->function(arguments); });
  return success;
}

decltype(cuLaunchKernel) cuLaunchCooperativeKernel __attribute__((alias("cuLaunchKernel")));

// clang-format off
int cuGetErrorName(int, const char** name) { return give(name, +"CUDA_ERROR"); }
int cuGetErrorString(int, const char** text) { return give(text, +"emulated"); }
int cuDeviceGetCount(int* count) { return give(count, 1); }
int cuDeviceGet(int* device) { return give(device, 0); }
int cuDeviceGetName(char* name) { std::strcpy(name, "emulated GPU"); return success; }
int cuDeviceTotalMem_v2(size_t* size) { return give(size, capacity); }
int cuDevicePrimaryCtxRetain(long* context) { return give(context, 1L); }
int cuStreamCreate(long* stream) { return give(stream, 3L); }
int cuEventCreate(long* event) { return give(event, 1L); }
int cuMemHostAlloc(void** memory, size_t size) { return give(memory, std::malloc(size)); }
int cuMemHostGetDevicePointer_v2(void** address, void* host) { return give(address, host); }
int cuMemcpyAsync(void* to, void* from, size_t size) { std::memcpy(to, from, size); return success; }
int cuMemsetD8Async(void* to, char value, size_t size) { std::memset(to, value, size); return success; }
int cuFuncGetAttribute(unsigned* threads) { return give(threads, emulator::block_threads); }
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks) { return give(blocks, 1); }
int cuFuncSetAttribute() { return success; }
int cuCtxPushCurrent_v2() { return success; }
int cuCtxPopCurrent_v2() { return success; }
int cuCtxSynchronize() { return success; }
int cuCtxRecordEvent() { return success; }
int cuStreamIsCapturing(long stream, int* capturing) { return give(capturing, int(stream == captured_stream)); }
int cuStreamWaitEvent() { return success; }
int cuEventRecord() { return success; }
int cuEventQuery() { return success; }
// clang-format on
}
