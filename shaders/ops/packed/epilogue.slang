// What becomes of a packed product's sums: output = sum * scale + bias, where each column may have either. Or a fusion
// takes them, with those of a twin weight.
import lib.values;

typealias Out = given::Out;

struct Epilogue {
#ifdef FUSED
  Fusion fusion;
#else
  Output<Out> output;
#endif
  Input<In> scales;
  Input<In> biases;

  [ForceInline]
  void finish<let Count : uint>(uint place, uint column, float sums[Count], float twins[Count]) {
#ifdef FUSED
    fusion.finish<Count>(place, column, sums, twins);
#else
    float results[Count];
    [ForceUnroll]
    for (uint i = 0; i < Count; i++) {
      let scale = scales.loadOr(column + i, In.Value.of(1)).to<float>();
      results[i] = sums[i] * scale + biases.loadOr(column + i, In.Value.of(0)).to<float>();
    }
    storeValues(output, place, results);
#endif
  }
}
