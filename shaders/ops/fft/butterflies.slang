// Forward transforms of a few numbers, in a thread's registers.
#include "ops/fft/roots.slang"

// z w(i, 16), for a constant i below 8.
[ForceInline]
Number turned(Number z, uint i) {
  let near = Real(0.92387953251128675613l);
  let far = Real(0.38268343236508977173l);
  var result = z;
  if (i % 4 == 1) result = times(z, Number(near, -far));
  if (i % 4 == 2) result = (z + timesMinusI(z)) * Real(0.70710678118654752440l);
  if (i % 4 == 3) result = times(z, Number(far, -near));
  return i < 4 ? result : timesMinusI(result);
}

// For a power of two up to 16, by decimation in frequency.
[ForceInline]
Number[Size] byHalving<let Size : uint>(Number numbers[Size]) {
  var z = numbers;
  [ForceUnroll]
  for (uint level = 0; Size >> level > 1; level++) {
    let gap = Size / 2 >> level;
    [ForceUnroll]
    for (uint pair = 0; pair < Size / 2; pair++) {
      let low = 2 * pair - (pair & gap - 1);
      let difference = z[low] - z[low + gap];
      z[low] += z[low + gap];
      z[low + gap] = turned(difference, (pair & gap - 1) * (16 / Size) << level);
    }
  }
  Number result[Size];
  [ForceUnroll]
  for (uint i = 0; i < Size; i++) result[(i % 2 * 8 + i / 2 % 2 * 4 + i / 4 % 2 * 2 + i / 8) * Size / 16] = z[i];
  return result;
}

// For an odd size, from the sums and differences of opposite numbers. roots[i] is w(i, Size), up to half way.
[ForceInline]
Number[Size] bySymmetry<let Size : uint>(Number z[Size], Number roots[Size]) {
  Number result[Size];
  result[0] = z[0];
  [ForceUnroll]
  for (uint q = 1; q <= Size / 2; q++) {
    result[0] += z[q] + z[Size - q];
    var even = z[0];
    var odd = Number(0);
    [ForceUnroll]
    for (uint r = 1; r <= Size / 2; r++) {
      let i = r * q % Size;
      let root = i <= Size / 2 ? roots[i] : conjugate(roots[Size - i]);
      even = fma(z[r] + z[Size - r], root.xx, even);
      odd = fma(z[r] - z[Size - r], root.yy, odd);
    }
    result[q] = even - timesMinusI(odd);
    result[Size - q] = even + timesMinusI(odd);
  }
  return result;
}
