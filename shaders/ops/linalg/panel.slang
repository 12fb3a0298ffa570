// A panel of up to `Width` columns, in the registers of a team: each member has `Rows` of its rows. A step finishes the
// first column and shifts the others left, so that registers are indexed by constants. What is shifted in is never
// stored. Mirrors the host's Panel.

static const uint Rows = given::Rows;
static const uint Width = given::Width;

// A row that a member shows to its team, which has at least `Width` lanes. Steps take turns with two, to save a
// barrier.
groupshared T shown[2][GroupSize / Width][Width];

struct Panel {
  uint rows;
  uint columns;
  uint teamShift;
  uint items;  // teams with work to do

  property uint team { get { return 1u << teamShift; } }
  uint teamOf(uint lane) { return lane >> teamShift; }
  uint itemOf(uint group, uint lane) { return group * (GroupSize >> teamShift) + teamOf(lane); }
  uint rowOf(uint lane, uint r) { return (lane & (team - 1)) + (r << teamShift); }

  // Past the edges, the last row and column are read again.
  [ForceInline]
  T[Width] loadRow(Matrix a, uint row) {
    T elements[Width];
    [ForceUnroll]
    for (uint j = 0; j < Width; j++) elements[j] = a[min(row, rows - 1), min(j, columns - 1)];
    return elements;
  }

  [ForceInline]
  void show(T row[Width], uint step, uint lane) {
    [ForceUnroll]
    for (uint j = 0; j < Width; j++) shown[step % 2][teamOf(lane)][j] = row[j];
  }

  T seen(uint j, uint step, uint lane) { return shown[step % 2][teamOf(lane)][j]; }
}
