//go:build cgo

// go-nvml leaves NVML's functions undefined and counts on lazy binding, so
// LD_BIND_NOW, a hardened linker, or one call that an old driver lacks ends the
// process. These definitions look each function up when it is called instead.
// Every NVML function takes at most eight integers or pointers, so one
// signature forwards them all.

#include <dlfcn.h>
#include <stdint.h>

typedef uintptr_t word;
typedef word (*function)(word, word, word, word, word, word, word, word);

enum { NVML_ERROR_FUNCTION_NOT_FOUND = 13 };

// find looks in the library that go-nvml has opened, and never opens it.
static function find(const char *name) {
	void *lib = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_NOLOAD);
	if (!lib) return 0;
	function found = (function)dlsym(lib, name);
	dlclose(lib);
	return found;
}

#define BIND(name) \
	__attribute__((visibility("hidden"))) \
	word name(word a, word b, word c, word d, word e, word f, word g, word h) { \
		function found = find(#name); \
		return found ? found(a, b, c, d, e, f, g, h) : NVML_ERROR_FUNCTION_NOT_FOUND; \
	}

#include "symbols.h"
