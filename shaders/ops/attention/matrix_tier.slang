// Tile products on cooperative matrices, of Height x Side by Side x Side. Each subgroup holds Height rows in registers;
// the streamed pair lies in shared memory, while the next is on its way to registers. portable_tier.slang explains the
// members. A subgroup has at least `Movers` lanes.

typealias Half = given::Half;  // Slang's name for Element
static const uint Height = given::Height;
static const uint Side = given::Side;
static const uint OwnWidth = Width;

typealias Fragment = linalg::CoopMat<float, MemoryScope.Subgroup, Height, Side, linalg::CoopMatMatrixUse.MatrixAccumulator>;
typealias Left = linalg::CoopMat<Half, MemoryScope.Subgroup, Height, Side, linalg::CoopMatMatrixUse.MatrixA>;
typealias Right = linalg::CoopMat<Half, MemoryScope.Subgroup, Side, Side, linalg::CoopMatMatrixUse.MatrixB>;
typealias Held = Left[Width / Side];
static const uint Slots = Height * Side / SUBGROUP_SIZE;
static const linalg::CoopMatMatrixLayout ByRows = linalg::CoopMatMatrixLayout.RowMajor;
static const linalg::CoopMatMatrixLayout ByColumns = linalg::CoopMatMatrixLayout.ColumnMajor;

// In packs. The extra one in a row spreads a column over the memory banks.
static const uint RowPacks = Width / PackSize;
static const uint Pitch = RowPacks + 1;
static const uint SidePacks = Side / PackSize;
static const uint ScratchPitch = Side / 4 + 1;
groupshared uint4 streamed[Stages * 2 * Columns * Pitch];
groupshared uint4 scratch[Rows * ScratchPitch];  // one fragment for each subgroup

static const uint FetchSteps = (Columns * RowPacks + GroupSize - 1) / GroupSize;
// The lanes that each move one pack of a fragment to or from the scratch.
static const uint Movers = Height * SidePacks;

struct Tiles {
  uint lane;
  uint stage = 0;
  uint places[Slots];  // row * Side + column
  bool layoutsAgree;   // a Left spreads over the lanes as a Fragment does
  uint4 fetched[2][FetchSteps];

  property uint member { get { return lane % SUBGROUP_SIZE; } }
  property uint firstRow { get { return lane / SUBGROUP_SIZE * Height; } }
  property uint ownScratch { get { return firstRow * ScratchPitch; } }
  property uint inHand { get { return stage * 2 * Columns * Pitch; } }
  property uint movedRow { get { return member / SidePacks % Height; } }
  property uint movedColumn { get { return member % SidePacks * PackSize; } }

  // The layouts are up to the driver: loading a matrix of each element's place shows them.
  [ForceInline]
  __init(uint lane) {
    this.lane = lane;
    let place = float(movedRow * Side + movedColumn);
    var pack = Pack<Element>();
    [ForceUnroll]
    for (uint j = 0; j < PackSize; j++) pack.set(j, place + j);
    if (member < Movers) {
      scratch[ownScratch + movedRow * ScratchPitch + movedColumn / 4] = asuint(place + float4(0, 1, 2, 3));
      scratch[ownScratch + movedRow * ScratchPitch + movedColumn / 4 + 1] = asuint(place + float4(4, 5, 6, 7));
    }
    GroupMemoryBarrierWithWaveSync();
    let fragment = Fragment.Load<ByRows>(scratch, ownScratch, ScratchPitch);
    let left = fromPacks(pack);
    var differs = Left.GetLength() != Slots;
    [ForceUnroll]
    for (uint i = 0; i < Slots; i++) {
      places[i] = uint(fragment[i]);
      differs = differs || float(left[i]) != fragment[i];
    }
    layoutsAgree = all(WaveActiveBallot(differs) == 0);
  }

  [ForceInline]
  uint row(uint slot) { return firstRow + places[slot] / Side; }
  [ForceInline]
  uint column(uint slot) { return places[slot] % Side; }

  // Mesa's software driver takes a subgroup's barrier for the group's, so there all subgroups must go one way.
  bool anywhere(bool condition) { return CHECKS_LOOPS != 0 || any(WaveActiveBallot(condition) != 0); }

  [ForceInline]
  Held hold(Matrix matrix) {
    Pack<Element> packs[Width / Side];
    [ForceUnroll]
    for (uint f = 0; f < Width / Side; f++) packs[f] = matrix.load<PackSize>(firstRow + movedRow, f * Side + movedColumn);
    Held held;
    [ForceUnroll]
    for (uint f = 0; f < Width / Side; f++) held[f] = fromPacks(packs[f]);
    return held;
  }

  [ForceInline]
  [mutating]
  void fetch(Matrix first, Matrix second) {
    [ForceUnroll]
    for (uint s = 0; s < FetchSteps; s++) {
      let n = s * GroupSize + lane;
      fetched[0][s] = first.load<PackSize>(n / RowPacks, n % RowPacks * PackSize).words;
      fetched[1][s] = second.load<PackSize>(n / RowPacks, n % RowPacks * PackSize).words;
    }
  }

  [ForceInline]
  void publish() {
    [ForceUnroll]
    for (uint s = 0; s < FetchSteps; s++) {
      let n = s * GroupSize + lane;
      if ((s + 1) * GroupSize <= Columns * RowPacks || n < Columns * RowPacks) {
        streamed[inHand + n / RowPacks * Pitch + n % RowPacks] = fetched[0][s];
        streamed[inHand + (Columns + n / RowPacks) * Pitch + n % RowPacks] = fetched[1][s];
      }
    }
  }

  [ForceInline]
  Scores products<let Which : uint>(Held held) {
    var result = zeros<Columns / Side>();
    [ForceUnroll]
    for (uint d = 0; d < Width / Side; d++) {
      [ForceUnroll]
      for (uint f = 0; f < Columns / Side; f++) {
        let right = Right.Load<ByColumns>(streamed, inHand + (Which * Columns + f * Side) * Pitch + d * SidePacks, Pitch);
        result[f] = linalg::coopMatMulAdd<float, false>(held[d], right, result[f]);
      }
    }
    return result;
  }

  [ForceInline]
  void accumulate<let Which : uint>(inout Sums sums, Scores weights) {
    Left lefts[Columns / Side];
    if (layoutsAgree) {
      [ForceUnroll]
      for (uint n = 0; n < Columns / Side * Slots; n++) lefts[n / Slots][n % Slots] = Half(weights[n / Slots][n % Slots]);
    } else {
      [ForceUnroll]
      for (uint d = 0; d < Columns / Side; d++) lefts[d] = fromPacks(toPacks(weights[d], 1));
    }
    [ForceUnroll]
    for (uint d = 0; d < Columns / Side; d++) {
      [ForceUnroll]
      for (uint f = 0; f < Width / Side; f++) {
        let right = Right.Load<ByRows>(streamed, inHand + (Which * Columns + d * Side) * Pitch + f * SidePacks, Pitch);
        sums[f] = linalg::coopMatMulAdd<float, false>(lefts[d], right, sums[f]);
      }
    }
  }

  [ForceInline]
  PerRow acrossRows(PerRow partial, bool largest) {
    var fragment = Fragment(0.0);
    [ForceUnroll]
    for (uint i = 0; i < Slots; i++) fragment[i] = partial[i];
    spill(fragment);
    var quad = asfloat(scratch[ownScratch + member % Height * ScratchPitch]);
    [ForceUnroll]
    for (uint c = 1; c < Side / 4; c++) {
      let other = asfloat(scratch[ownScratch + member % Height * ScratchPitch + c]);
      quad = largest ? max(quad, other) : quad + other;
    }
    let total = largest ? max(max(quad.x, quad.y), max(quad.z, quad.w)) : quad.x + quad.y + quad.z + quad.w;
    PerRow result;
    [ForceUnroll]
    for (uint i = 0; i < Slots; i++) result[i] = WaveShuffle(total, int(places[i] / Side));
    return result;
  }

  [ForceInline]
  void store(OutputMatrix matrix, Sums sums, float factor) {
    [ForceUnroll]
    for (uint f = 0; f < Width / Side; f++) {
      let pack = toPacks(sums[f], factor);
      if (member < Movers) matrix.store<PackSize>(firstRow + movedRow, f * Side + movedColumn, pack);
    }
  }

  [ForceInline]
  void spill(Fragment fragment) {
    GroupMemoryBarrierWithWaveSync();
    fragment.Store<ByRows>(scratch, ownScratch, ScratchPitch);
    GroupMemoryBarrierWithWaveSync();
  }

  [ForceInline]
  Pack<Element> toPacks(Fragment fragment, float factor) {
    spill(fragment);
    var pack = Pack<Element>();
    [ForceUnroll]
    for (uint q = 0; q < 2; q++) {
      let quad = asfloat(scratch[ownScratch + movedRow * ScratchPitch + movedColumn / 4 + q]);
      [ForceUnroll]
      for (uint j = 0; j < 4; j++) pack.set(4 * q + j, quad[j] * factor);
    }
    return pack;
  }

  [ForceInline]
  Left fromPacks(Pack<Element> pack) {
    GroupMemoryBarrierWithWaveSync();
    if (member < Movers) scratch[ownScratch + movedRow * ScratchPitch + movedColumn / PackSize] = pack.words;
    GroupMemoryBarrierWithWaveSync();
    return Left.Load<ByRows>(scratch, ownScratch, ScratchPitch);
  }
}
