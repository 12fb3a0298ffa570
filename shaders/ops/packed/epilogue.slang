// What becomes of a packed product's sums: output = sum * scale + bias, where each column may have either.
typealias Out = given::Out;

struct Epilogue {
  Output<Out> output;
  Input<In> scales;
  Input<In> biases;

  float apply(float sum, uint column) {
    return sum * scales.loadOr(column, In.Value.of(1)).to<float>() + biases.loadOr(column, In.Value.of(0)).to<float>();
  }
}
