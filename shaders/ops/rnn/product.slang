// The matrix product inside a step of a sequence, whose sums go straight to the cells. A team shares out k for `Rows`
// rows of `left` and four of `right`: the gates of one unit or, if Backward, four units. The including file defines that.
//
// With Rows at 0, a launch before this one has left the product in `left`.
#include "ops/rnn/cells.slang"

static const uint Rows = given::Rows;
static const uint Width = given::Width;

static const uint Held = Rows > 0 ? Rows : 1;
static const uint UnitsPerTeam = Backward && Rows > 0 ? 4 : 1;
static const uint Lines = Backward ? 4 : GateCount;

groupshared Gates posted[Rows > 0 ? GroupSize : 1];

struct Product {
  Input<Element> left;   // [rows, depth]
  Input<Element> right;  // [line, depth]
  uint rows;
  uint depth;
  uint hidden;
  uint teamShift;
  uint acrossShift;  // a group's teams form a grid, this many bits wide
  Divisor tilesAcross;

  // The first row and unit of a group's tile.
  uint2 corner(uint group) {
    var down = group;
    let across = tilesAcross.split(down);
    return uint2(down * (GroupSize >> teamShift >> acrossShift) * Held, (across << acrossShift) * UnitsPerTeam);
  }

  // The cell that a thread computes. False if it has none.
  bool place(uint group, uint lane, uint batch, out Unit unit) {
    let first = corner(group);
    if (Rows == 0) {
      unit = Unit(group * GroupSize + lane, 0, hidden);
      unit.column = tilesAcross.split(unit.row);
    } else {
      let shift = acrossShift + (Backward ? 2 : 0);
      unit = Unit(first.x + (lane >> shift), first.y + (lane & ((1u << shift) - 1)), hidden);
    }
    let busy = lane < (GroupSize >> teamShift) * Held * UnitsPerTeam && unit.row < batch && unit.column < hidden;
    unit.row = min(unit.row, batch - 1);
    unit.column = min(unit.column, hidden - 1);
    return busy;
  }

  // For the thread's cell, the sums of its gates or, if Backward, one sum first. The whole group must call it.
  Gates sums(uint group, uint lane, Unit unit) {
    if (Rows == 0) return unit.row >= rows ? Gates(0) : Backward ? Gates(unit.get(left)) : unit.getGates(left);
    let first = corner(group);
    posted[lane] = ownSums(first, lane);
    GroupMemoryBarrierWithGroupSync();
    let row = unit.row - first.x;
    let column = unit.column - first.y;
    let team = (row / Held << acrossShift) + column / UnitsPerTeam;
    var total = Gates(0);
    for (uint member = row % Held; member < 1u << teamShift; member += Held) total += posted[(team << teamShift) + member];
    let one = column % 4 == 0 ? total.x : column % 4 == 1 ? total.y : column % 4 == 2 ? total.z : total.w;
    return unit.row >= rows ? Gates(0) : Backward ? Gates(one) : total;
  }

  // Part of the sums of its team's row `lane % Rows`.
  Gates ownSums(uint2 first, uint lane) {
    let team = lane >> teamShift;
    let row = first.x + (team >> acrossShift) * Held;
    let unit = first.y + (team & ((1u << acrossShift) - 1)) * UnitsPerTeam;
    Gates sums[Held] = {};
    for (uint k = (lane - (team << teamShift)) * Width; k < (row < rows ? depth : 0); k += Width << teamShift) {
      Gates factors[Width] = {};
      [ForceUnroll]
      for (uint l = 0; l < Lines; l++) {
        let line = Backward ? min(unit + l, hidden - 1) : l * hidden + min(unit, hidden - 1);
        let pack = right.loadPack<Width>(line * depth + k);
        [ForceUnroll]
        for (uint i = 0; i < Width; i++) factors[i][l] = pack.get(i);
      }
      [ForceUnroll]
      for (uint r = 0; r < Held; r++) {
        let pack = left.loadPack<Width>(min(row + r, rows - 1) * depth + k);
        [ForceUnroll]
        for (uint i = 0; i < Width; i++) sums[r] = fma(Gates(pack.get(i)), factors[i], sums[r]);
      }
    }
    // Neighbours swap halves of their rows, until each has one.
    [ForceUnroll]
    for (uint count = Held / 2; count > 0; count /= 2) {
      let upper = (lane & count) != 0;
      [ForceUnroll]
      for (uint r = 0; r < Held / 2; r++) {
        if (r < count) {
          let sent = upper ? sums[r] : sums[r + count];
          sums[r] = upper ? sums[r + count] : sums[r];
          [ForceUnroll]
          for (uint l = 0; l < Lines; l++) sums[r][l] += WaveReadLaneAt(sent[l], lane % SUBGROUP_SIZE ^ count);
        }
      }
    }
    return sums[0];
  }
}
