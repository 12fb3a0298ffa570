// b = a^-1 b by substitution, for a triangle that fits in a team. A team has one column of b, and a member one element.
#include "ops/linalg/matrices.slang"

struct Args {
  InputMatrix a;
  Matrix b;
  uint size;
  uint items;  // columns in the whole batch
  Divisor columns;
  uint teamShift;
  uint upper;
  uint unit;
}

// The coefficients that are loaded together, so that few steps wait for memory.
static const uint Ahead = 32 / Element.size;

groupshared T solved[GroupSize];

// An upper triangle is a lower one, counted from the end.
uint place(uint step) { return args.upper != 0 ? args.size - 1 - step : step; }

void kernel(uint group, uint lane) {
  let member = lane & ((1u << args.teamShift) - 1);
  let item = (group * GroupSize + lane) >> args.teamShift;
  var batch = min(item, args.items - 1);
  let column = args.columns.split(batch);
  let a = args.a.of(batch);
  let b = args.b.of(batch);
  let row = place(min(member, args.size - 1));

  var x = b[row, column];
  for (uint first = 0; first < args.size; first += Ahead) {
    T coefficients[Ahead];
    [ForceUnroll]
    for (uint i = 0; i < Ahead; i++) coefficients[i] = a[row, place(min(first + i, args.size - 1))];
    [ForceUnroll]
    for (uint i = 0; i < Ahead; i++) {
      let step = first + i;
      if (step < args.size) {
        if (member == step) {
          if (args.unit == 0) x = math::divide(x, coefficients[i]);
          solved[lane] = x;
        }
        GroupMemoryBarrierWithGroupSync();
        if (member > step) x = fma(-coefficients[i], solved[lane - member + step], x);
      }
    }
  }
  if (item < args.items && member < args.size) b[row, column] = x;
}
