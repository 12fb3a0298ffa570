// a = D^-1 a D, with powers of two that bring each row's norm near its column's. Eigenvalues stay exactly the same,
// and those of a badly scaled matrix become less sensitive. Step s looks at row s % size.
#include "ops/linalg/matrices.slang"

struct Args {
  Matrix a;
  Matrix scales;  // one column: D
  uint size;
  uint firstStep;
  uint steps;
}

void kernel(uint group, uint lane) {
  let a = args.a.of(group);
  let scales = args.scales.of(group);
  uint unchanged = 0;
  for (uint step = 0; step < args.steps && unchanged < args.size; step++) {
    let k = (args.firstStep + step) % args.size;
    Real row = 0;
    Real column = 0;
    for (uint i = lane; i < args.size; i += GroupSize) {
      row += taxicab(a[k, i]);
      column += taxicab(a[i, k]);
    }
    row = re(total(T(row), lane));
    column = re(total(T(column), lane));
    // D stays within a range whose squares are finite.
    let sofar = exponentOf(re(scales[k, 0]));
    let reach = int(Bias) / 3;
    let wanted = row > 0 && column > 0 ? (exponentOf(row) - exponentOf(column)) / 2 : 0;
    let shift = clamp(sofar + wanted, -reach, reach) - sofar;
    unchanged = shift == 0 ? unchanged + 1 : 0;
    groupBarrier();
    for (uint i = lane; i < args.size && shift != 0; i += GroupSize) {
      if (i == k) {
        scales[k, 0] = T(twoTo(sofar + shift));
      } else {
        a[k, i] = times(a[k, i], twoTo(-shift));
        a[i, k] = times(a[i, k], twoTo(shift));
      }
    }
    groupBarrier();
  }
}
