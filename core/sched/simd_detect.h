/* simd_detect.h: which vector instructions this processor has. */
#ifndef DT_SCHED_SIMD_DETECT_H
#define DT_SCHED_SIMD_DETECT_H

#include "sched/context.h"

/* DT_SIMD_AVX2 also promises BMI1, BMI2 and POPCNT. Asking can take tens of microseconds in a virtual machine. */
dt_simd dt_simd_detect(void);

#endif
