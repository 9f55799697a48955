/* crc32.h: the CRC-32 of gzip and of Parquet's pages. */
#ifndef DT_CODEC_CRC32_H
#define DT_CODEC_CRC32_H

#include "sched/context.h"

/* Goes on from `crc`, which starts as 0. It takes about a unit of fuel for each byte. */
uint32_t dt_crc32(dt_simd simd, uint32_t crc, dt_slice bytes);

#endif
