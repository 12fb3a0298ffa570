// Holds a dense row in the registers of a team, so that a kernel reads it once. Each member has `Chunks` chunks of
// `Width` elements. It is included, like lib/team.slang, and needs what that does.
import lib.values;
#include "lib/team.slang"

static const uint Chunks = given::Chunks;
static const uint Width = given::Width;

// The host's Rows.
struct Rows {
  uint count;
  uint columns;
  uint teamShift;
}

struct Held {
  T values[Chunks][Width];
}

// One thread's part of a row. Past the end of the row, or of the rows, it repeats the last chunk or row: loads
// without a branch all start at once, and every thread must reach the barriers.
struct RowPart {
  uint lane, team, row, columns;
  bool busy;

  __init(Rows rows, uint group, uint lane) {
    let number = group * (GroupSize >> rows.teamShift) + (lane >> rows.teamShift);
    this.lane = lane;
    team = 1u << rows.teamShift;
    row = min(number, rows.count - 1);
    columns = rows.columns;
    busy = number < rows.count;
  }

  uint reach(uint chunk) { return (chunk * team + (lane & (team - 1))) * Width; }
  uint column(uint chunk) { return min(reach(chunk), columns - Width); }
  bool holds(uint chunk) { return reach(chunk) < columns; }
  property bool leads { get { return busy && reach(0) == 0; } }

  [ForceInline]
  Held load<D : IDtype>(Input<D> memory) {
    Held held;
    [ForceUnroll]
    for (uint c = 0; c < Chunks; c++) held.values[c] = loadValues<T, Width, D>(memory, row * columns + column(c));
    return held;
  }

  [ForceInline]
  void store<D : IDtype>(Output<D> memory, uint chunk, T values[Width]) {
    if (busy && holds(chunk)) memory.storePack<Width>(row * columns + reach(chunk), packOf<D, T, Width>(values));
  }

  // The sum of this thread's elements of the row.
  [ForceInline]
  T ownSum(Held terms) {
    var total = T(0);
    [ForceUnroll]
    for (uint c = 0; c < Chunks; c++) {
      var ofChunk = terms.values[c][0];
      [ForceUnroll]
      for (uint i = 1; i < Width; i++) ofChunk += terms.values[c][i];
      total += holds(c) ? ofChunk : T(0);
    }
    return total;
  }

  // The sum of the whole row. The whole group must call it.
  [ForceInline]
  T sum(Held terms) { return mergeTeam(Total(ownSum(terms)), lane, team).value; }
}

// Runs the statement that follows for each held element [c][i].
#define EACH_HELD \
  [ForceUnroll] for (uint c = 0; c < Chunks; c++) [ForceUnroll] for (uint i = 0; i < Width; i++)
