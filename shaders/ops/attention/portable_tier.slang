// Tile products in float32 registers. The group is 16 x 16 threads, Columns is 64, and Rows is 64 or 32. Both operands
// pass through shared memory in pieces, so that any head size fits.

static const uint Side = 16;
static const uint Slots = given::Rows / 16;
static const uint OwnWidth = Width;
typealias Fragment = vector<float, Slots>;
typealias Held = Matrix;

// In float4s. The extra one in a row spreads a column over the memory banks.
static const uint PieceDepth = 8;
static const uint PiecePitch = PieceDepth + 1;
static const uint WeightsPitch = Columns / 4 + 1;
groupshared float4 left[Rows * WeightsPitch];
groupshared float4 right[Columns * PiecePitch];

// Intel's compiler would unroll it, start all its loads at once, and spill.
#if FEW_REGISTERS
#define INNER_LOOP [loop]
#else
#define INNER_LOOP
#endif

float4 loadQuad(Matrix matrix, uint row, uint column) {
  let pack = matrix.load<4>(row, column);
  return float4(pack.get(0), pack.get(1), pack.get(2), pack.get(3));
}

struct Tiles {
  uint stage = 0;  // of one
  uint lane;
  Matrix streamed[2];
  Matrix fetched[2];

  __init(uint lane) { this.lane = lane; }

  uint row(uint slot) { return lane / Side + slot * Side; }
  uint column(uint slot) { return lane % Side; }

  // Whether any thread that shares this one's rows may have `condition`.
  bool anywhere(bool condition) { return true; }

  Held hold(Matrix matrix) { return matrix; }

  [mutating]
  void fetch(Matrix first, Matrix second) { fetched = { first, second }; }

  // Makes what was fetched the streamed pair. Call it between two barriers.
  [mutating]
  void publish() { streamed = fetched; }

  // held * transpose(streamed[Which])
  [ForceInline]
  Scores products<let Which : uint>(Held held) {
    var result = zeros<Columns / Side>();
    for (uint first = 0; first < held.width; first += 4 * PieceDepth) {
      let r = lane / PieceDepth;
      let c = first + lane % PieceDepth * 4;
      float4 a[2] = { loadQuad(held, r, c), Rows > 32 ? loadQuad(held, r + 32, c) : float4(0) };
      float4 b[2] = { loadQuad(streamed[Which], r, c), loadQuad(streamed[Which], r + 32, c) };
      GroupMemoryBarrierWithGroupSync();
      [unroll]
      for (uint i = 0; i < 2; i++) {
        if (32 * i < Rows) left[(r + 32 * i) * PiecePitch + lane % PieceDepth] = a[i];
        right[(r + 32 * i) * PiecePitch + lane % PieceDepth] = b[i];
      }
      GroupMemoryBarrierWithGroupSync();
      INNER_LOOP for (uint d = 0; d < PieceDepth; d++) {
        let across = transposed(PiecePitch, d);
        [unroll]
        for (uint f = 0; f < Columns / Side; f++) {
          let along = right[(f * Side + column(0)) * PiecePitch + d];
          [unroll]
          for (uint j = 0; j < 4; j++) result[f] = fma(across[j], Fragment(along[j]), result[f]);
        }
      }
    }
    return result;
  }

  // sums += weights * streamed[Which]. Fragments 4g to 4g + 3 of the sums are four adjacent columns.
  [ForceInline]
  void accumulate<let Which : uint>(inout Sums sums, Scores weights) {
    static const uint Quads = Width / 4;
    static const uint PieceRows = 2 * GroupSize / Quads;
    // Threads write whole float4s, so float4 c of a row has the weights of rows c, c + 16, c + 32 and c + 48.
    GroupMemoryBarrierWithGroupSync();
    [unroll]
    for (uint i = 0; i < Slots; i++) {
      left[row(i) * WeightsPitch + column(i)] = float4(weights[0][i], weights[1][i], weights[2][i], weights[3][i]);
    }
    for (uint first = 0; first < Side; first += PieceRows / 4) {
      float4 piece[2];
      [unroll]
      for (uint i = 0; i < 2; i++) {
        let r = (i * GroupSize + lane) / Quads;
        piece[i] = loadQuad(streamed[Which], first + r / 4 + r % 4 * Side, lane % Quads * 4);
      }
      GroupMemoryBarrierWithGroupSync();
      right[lane] = piece[0];
      right[GroupSize + lane] = piece[1];
      GroupMemoryBarrierWithGroupSync();
      INNER_LOOP for (uint d = 0; d < PieceRows / 4; d++) {
        let across = transposed(WeightsPitch, first + d);
        [unroll]
        for (uint n = 0; n < Width / Side; n++) {
          let along = right[(4 * d + n % 4) * Quads + n / 4 * Side + column(0)];
          [unroll]
          for (uint j = 0; j < 4; j++) sums[n / 4 * 4 + j] = fma(across[n % 4], Fragment(along[j]), sums[n / 4 * 4 + j]);
        }
      }
    }
  }

  // The largest, or else the sum, of what all threads have for each row.
  [ForceInline]
  PerRow acrossRows(PerRow partial, bool largest) {
    GroupMemoryBarrierWithGroupSync();
    left[lane] = float4(partial[0], partial[1], partial[2 % Slots], partial[3 % Slots]);
    GroupMemoryBarrierWithGroupSync();
    var total = left[lane / Side * Side];
    [unroll]
    for (uint c = 1; c < Side; c++) {
      let other = left[lane / Side * Side + c];
      total = largest ? max(total, other) : total + other;
    }
    PerRow result;
    [ForceUnroll]
    for (uint i = 0; i < Slots; i++) result[i] = total[i];
    return result;
  }

  [ForceInline]
  void store(OutputMatrix matrix, Sums sums, float factor) {
    [unroll]
    for (uint n = 0; n < Width / (4 * Side) * Slots; n++) {
      var pack = Pack<Element>();
      [unroll]
      for (uint j = 0; j < 4; j++) pack.set(j, sums[n / Slots * 4 + j][n % Slots] * factor);
      matrix.store<4>(row(n % Slots), (n / Slots * Side + column(0)) * 4, pack);
    }
  }

  // Float4 `d` of this thread's rows in `left`, as four fragments.
  [ForceInline]
  Fragment[4] transposed(uint pitch, uint d) {
    Fragment fragments[4];
    [ForceUnroll]
    for (uint i = 0; i < Slots; i++) {
      let quad = left[row(i) * pitch + d];
      [ForceUnroll]
      for (uint j = 0; j < 4; j++) fragments[j][i] = quad[j];
    }
    return fragments;
  }
}
