/* source.h: reading Parquet. */
#ifndef DT_FORMAT_PARQUET_SOURCE_H
#define DT_FORMAT_PARQUET_SOURCE_H

#include "format/parquet/parquet.h"
#include "format/reader.h"

bool dt_parquet_source_open(dt_reader *reader);

#endif
