// gemm.slang, for a contiguous output.
#include "ops/conv/gemm.slang"

static const bool ChannelsLast = false;
typealias A = FilterLine;
typealias B = PatchLine;
typealias Row = FilterPlace;
typealias Column = PositionPlace;
void finish(Row row, Column column, RunOfSums sums) { store(row, column, sums); }
