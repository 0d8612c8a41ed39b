// An NVML with two unlike cards, steered by files in DIR: see gputest.go.
// Built with -DCUDA it is libcuda, which puts whatever loads it on the first card.
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#ifdef CUDA
__attribute__((constructor)) static void attach(void) {
	FILE *f = fopen(DIR "/pids", "a");
	fprintf(f, "%d\n", getpid());
	fclose(f);
}
#else
typedef unsigned long long u64;
enum { OK, INSUFFICIENT_SIZE = 7, TIMEOUT = 10, VERSION_MISMATCH = 18 };

static const struct card {
	const char *uuid, *name;
	u64 gib;
	unsigned watts, limit, percent, celsius;
} cards[] = {
	{"GPU-5f1c0a52-7d3e-4b8a-9c61-0e2f4a6b8d10", "NVIDIA H100 80GB HBM3", 80, 600, 700, 87, 61},
	{"GPU-c94e7b13-2a60-4f5d-8e37-b1d9035a7c42", "NVIDIA L40S", 48, 35, 350, 0, 33},
};
typedef const struct card *device;
struct process { unsigned pid; u64 bytes; };

// attached lists the living processes on a card, which hold 20 GiB each.
static unsigned attached(device d, struct process *list, unsigned capacity) {
	FILE *f = d == cards ? fopen(DIR "/pids", "r") : 0;
	unsigned n = 0;
	for (int pid; f && fscanf(f, "%d", &pid) == 1;)
		if (kill(pid, 0) == 0 && n++ < capacity) list[n - 1] = (struct process){pid, 20ULL << 30};
	if (f) fclose(f);
	return n;
}

static int state(void) {
	while (access(DIR "/hung", F_OK) == 0) usleep(10000);
	return access(DIR "/upgraded", F_OK) == 0 ? VERSION_MISMATCH : OK;
}

int nvmlInit(void) { return state(); }
int nvmlShutdown(void) { return OK; }
const char *nvmlErrorString(int ret) { return "error"; }
int nvmlSystemGetDriverVersion(char *s, unsigned size) { snprintf(s, size, "580.178.04"); return OK; }
int nvmlDeviceGetCount(unsigned *n) { *n = 2; return state(); }
int nvmlDeviceGetHandleByIndex(unsigned i, device *d) { *d = cards + i; return OK; }
int nvmlDeviceGetUUID(device d, char *s, unsigned size) { snprintf(s, size, "%s", d->uuid); return OK; }
int nvmlDeviceGetName(device d, char *s, unsigned size) { snprintf(s, size, "%s", d->name); return OK; }
int nvmlDeviceGetUtilizationRates(device d, unsigned *rates) { rates[0] = d->percent; return OK; }
int nvmlDeviceGetPowerUsage(device d, unsigned *mw) { *mw = d->watts * 1000; return OK; }
int nvmlDeviceGetPowerManagementLimit(device d, unsigned *mw) { *mw = d->limit * 1000; return OK; }
int nvmlDeviceGetTemperature(device d, int sensor, unsigned *c) { *c = d->celsius; return OK; }
int nvmlDeviceGetTotalEccErrors(device d, int type, int counter, u64 *n) { *n = 0; return OK; }

int nvmlDeviceGetMemoryInfo(device d, u64 *m) {
	m[0] = d->gib << 30, m[2] = attached(d, 0, 0) * (20ULL << 30), m[1] = m[0] - m[2];
	return OK;
}

int nvmlDeviceGetTotalEnergyConsumption(device d, u64 *mj) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	*mj = (t.tv_sec * 1000ULL + t.tv_nsec / 1000000) * d->watts;
	return OK;
}

int nvmlDeviceGetComputeRunningProcesses(device d, unsigned *n, struct process *list) {
	unsigned capacity = *n;
	*n = attached(d, list, capacity);
	return *n > capacity ? INSUFFICIENT_SIZE : OK;
}

int nvmlEventSetCreate(const void **set) { *set = cards; return OK; }
int nvmlDeviceRegisterEvents(device d, u64 types, void *set) { return OK; }

struct event { device d; u64 type, data; };

int nvmlEventSetWait(void *set, struct event *e, unsigned ms) {
	FILE *f = fopen(DIR "/xid", "r");
	if (!f) return TIMEOUT;
	int whole = fscanf(f, "%llu", &e->data) == 1;
	fclose(f);
	e->d = cards, e->type = 8;
	return whole && unlink(DIR "/xid") == 0 ? OK : TIMEOUT;
}
#endif
