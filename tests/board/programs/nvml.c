/* Stands in for libnvidia-ml: $CARDS cards that draw 100 W, and 1 W more for each index. */
#include <stdio.h>
#include <stdlib.h>

enum { SUCCESS, NOT_SUPPORTED = 3 };

int nvmlInit_v2(void) { return SUCCESS; }
int nvmlShutdown(void) { return SUCCESS; }
const char* nvmlErrorString(int code) { return code == NOT_SUPPORTED ? "Not Supported" : "?"; }

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = atoi(getenv("CARDS"));
  return SUCCESS;
}

/* On the heap, so that a handle cut to 32 bits would crash. */
int nvmlDeviceGetHandleByIndex_v2(unsigned index, unsigned** card) {
  *card = malloc(1 << 20);
  **card = index;
  return SUCCESS;
}

int nvmlDeviceGetName(unsigned* card, char* name, unsigned size) {
  snprintf(name, size, "Card %u", *card);
  return SUCCESS;
}

int nvmlDeviceGetPowerUsage(unsigned* card, unsigned* power_mw) {
  *power_mw = 1000 * (100 + *card);
  return getenv("NO_SENSOR") ? NOT_SUPPORTED : SUCCESS;
}

int nvmlDeviceGetTotalEnergyConsumption(unsigned* card, unsigned long long* energy_mj) {
  *energy_mj = 5000000000000ULL + *card;
  return SUCCESS;
}
