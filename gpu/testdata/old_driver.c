// An NVML that has one GPU and almost no functions.
#include <stdio.h>

int nvmlInit(void) { return 0; }
const char *nvmlErrorString(int ret) { return "error"; }
int nvmlDeviceGetCount(unsigned *n) { *n = 1; return 0; }
int nvmlDeviceGetHandleByIndex(unsigned i, const char **device) { *device = "GPU-old"; return 0; }
int nvmlDeviceGetUUID(const char *device, char *uuid, unsigned size) { snprintf(uuid, size, "%s", device); return 0; }
int nvmlDeviceGetTemperature(const char *device, int sensor, unsigned *celsius) { *celsius = 42; return 0; }
