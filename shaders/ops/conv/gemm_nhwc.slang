// gemm.slang, for a channels-last output.
#include "ops/conv/gemm.slang"

static const bool ChannelsLast = true;
typealias A = PatchLine;
typealias B = FilterLine;
typealias Row = PositionPlace;
typealias Column = FilterPlace;
void finish(Row row, Column column, RunOfSums sums) { store(column, row, sums); }
