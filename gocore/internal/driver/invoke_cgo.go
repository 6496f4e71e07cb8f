//go:build cgo && linux

package driver

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

// Every driver argument that we pass is an integer or a pointer, which 64-bit Linux passes in one
// word each, and a callee ignores the words that it does not declare. So one signature serves all.
typedef uintptr_t word;
typedef int (*function)(word, word, word, word, word, word, word, word, word, word, word);
typedef struct { word function, context, push, pop, args[11]; } request;

static int invoke(request r) {
	if (r.context) {
		int status = ((int (*)(word))r.push)(r.context);
		if (status) return status;
	}
	word* a = r.args;
	int status = ((function)r.function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
	if (r.context) ((int (*)(word*))r.pop)(&r.context);
	return status;
}

static void* open_library(const char* name, const char** failure) {
	void* library = dlopen(name, RTLD_NOW);
	if (!library) *failure = dlerror();
	return library;
}
*/
import "C"

import (
	"fmt"
	"runtime"
	"unsafe"
)

// openLibrary returns a function that looks up the driver's symbols, giving 0 for a missing one.
func openLibrary() (func(symbol string) uintptr, error) {
	// dlerror's text belongs to the thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	name := C.CString("libcuda.so.1")
	defer C.free(unsafe.Pointer(name))
	var failure *C.char
	library := C.open_library(name, &failure)
	if library == nil {
		return nil, fmt.Errorf("no NVIDIA driver was found (%s)", C.GoString(failure))
	}
	return func(symbol string) uintptr {
		name := C.CString(symbol)
		defer C.free(unsafe.Pointer(name))
		return uintptr(C.dlsym(library, name))
	}, nil
}

// invoke makes the context current inside the same C call, because a goroutine may change threads
// between two calls.
func invoke(function uintptr, context Context, args []uintptr) status {
	request := C.request{
		function: C.word(function),
		context:  C.word(context),
		push:     C.word(ctxPush.address),
		pop:      C.word(ctxPop.address),
	}
	for i, arg := range args {
		request.args[i] = C.word(arg)
	}
	return status(C.invoke(request))
}

func goString(text unsafe.Pointer) string { return C.GoString((*C.char)(text)) }
