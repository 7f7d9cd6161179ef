/* The CPU as a device: its streams run at once, on the runtime's team. */
#ifndef TN_CPU_CPU_H
#define TN_CPU_CPU_H

#include "device/device.h"

/* NULL `kernels` picks the best that this processor runs. */
tenure_status tn_cpu_create(tn_scope *scope, const char *kernels, uint32_t threads, bool profile,
                            tn_device **out_device, tenure_error *error);

#endif
