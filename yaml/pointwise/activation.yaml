# Activations, each followed by its backward pass.

- op: relu
  dtypes: [floating, integral]
  result: common
  compiled: common
  kernels:
    - expr: math::maximum(self, T(0))

- op: threshold
  dtypes: [floating, integral]
  operands: [self]
  kernels:
    - expr: "self <= threshold ? value : self"
  samples: ["t(5, 37), 1, 2"]

- op: threshold_backward
  dtypes: [floating, integral]
  operands: [self, grad_output]
  kernels:
    - expr: "self <= threshold ? 0 : grad_output"
  samples: ["t(5, 37), t(5, 37), 1"]

- op: leaky_relu
  dtypes: [floating]
  kernels:
    - expr: "self > 0 ? self : self * negative_slope"
  samples: ["t(5, 37)", "t(5, 37), 0.2"]

- op: leaky_relu_backward
  dtypes: [floating]
  operands: [self, grad_output]
  kernels:
    - expr: "self > 0 ? grad_output : grad_output * negative_slope"
  samples: ["t(5, 37), t(5, 37), 0.2, False"]

- op: elu
  dtypes: [floating]
  kernels:
    - expr: "self < 0 ? math::expm1(self * input_scale) * (alpha * scale) : self * scale"
  samples: ["t(5, 37)", "t(5, 37), 0.7, 1.1, 0.5"]

- op: elu_backward
  dtypes: [floating]
  kernels:
    - when: {is_result: true}
      expr: "grad_output * (self_or_result > 0 ? scale : input_scale * (self_or_result + alpha * scale))"
    - expr: "grad_output * (self_or_result > 0 ? scale : input_scale * alpha * scale * math::exp(self_or_result * input_scale))"
  samples: ["t(5, 37), 0.7, 1.1, 0.5, True, t(5, 37)", "t(5, 37), 0.7, 1.1, 0.5, False, t(5, 37)"]

- op: gelu
  dtypes: [floating]
  kernels:
    - when: {approximate: none}
      expr: self * math::quickNormalCdf(self)
      dtypes: [float16, bfloat16, float32]
    - when: {approximate: none}
      expr: self * math::normalCdf(self)
    - when: {approximate: tanh}
      expr: self * math::quickTanhGeluGate(self)
      dtypes: [float16, bfloat16]
    - when: {approximate: tanh}
      expr: self * math::tanhGeluGate(self)
  samples: ["t(5, 37)", "t(5, 37), approximate='tanh'"]
  errors: ["t(3), approximate='fast'"]

- op: gelu_backward
  dtypes: [floating]
  kernels:
    - when: {approximate: none}
      expr: grad_output * math::quickGeluSlope(self)
      dtypes: [float16, bfloat16, float32]
    - when: {approximate: none}
      expr: grad_output * math::geluSlope(self)
    - when: {approximate: tanh}
      expr: grad_output * math::quickTanhGeluSlope(self)
      dtypes: [float16, bfloat16]
    - when: {approximate: tanh}
      expr: grad_output * math::tanhGeluSlope(self)
  samples: ["t(5, 37), t(5, 37)", "t(5, 37), t(5, 37), approximate='tanh'"]

- op: silu
  dtypes: [floating, complex]
  kernels:
    - expr: self * math::quickSigmoid(self)
      dtypes: [float16, bfloat16]
    - expr: math::divide(self, 1 + math::exp(-self))

- op: silu_backward
  dtypes: [floating]
  kernels:
    - expr: grad_output * math::quickSiluSlope(self)
      dtypes: [float16, bfloat16]
    - expr: grad_output * math::siluSlope(self)

- op: mish
  dtypes: [floating]
  kernels:
    - expr: self * math::quickMishGate(self)
      dtypes: [float16, bfloat16]
    - expr: self * math::mishGate(self)

- op: mish_backward
  dtypes: [floating]
  result: common
  kernels:
    - expr: grad_output * math::quickMishSlope(self)
      dtypes: [float16, bfloat16]
    - expr: grad_output * math::mishSlope(self)

- op: softplus
  dtypes: [floating]
  kernels:
    - expr: "self * beta > threshold ? self : math::divide(math::log1p(math::exp(self * beta)), beta)"
  samples: ["t(5, 37)", "t(5, 37), 2, 3"]

- op: softplus_backward
  dtypes: [floating]
  kernels:
    - expr: "self * beta > threshold ? grad_output : grad_output * math::sigmoid(self * beta)"
  samples: ["t(5, 37), t(5, 37), 2, 3"]

- op: sigmoid_backward
  dtypes: [floating, complex]
  kernels:
    - expr: grad_output * math::conj((1 - output) * output)
      dtypes: [complex]
    - expr: grad_output * (1 - output) * output
  samples: ["t(5, 37), t(5, 37, low=0, high=1)"]

- op: tanh_backward
  dtypes: [floating, complex]
  kernels:
    - expr: grad_output * math::conj(1 - output * output)
      dtypes: [complex]
    - expr: grad_output * (1 - output * output)
  samples: ["t(5, 37), t(5, 37, low=-1, high=1)"]

- op: logit_backward
  dtypes: [floating]
  kernels:
    - when: {eps: null}
      expr: "self < 0 || self > 1 ? math::sqrt(T(-1)) : math::divide(grad_output, self * (1 - self))"
    - expr: "self >= eps && self <= 1 - eps ? math::divide(grad_output, self * (1 - self)) : 0"
  samples: ["t(5, 37), t(5, 37, low=0, high=1)", "t(5, 37), t(5, 37, low=0, high=1), 0.25"]

- op: hardtanh
  dtypes: [floating, integral]
  kernels:
    - decomposition: aten
  samples: ["t(5, 37), 1, 2"]

- op: hardtanh_backward
  dtypes: [floating]
  result: common
  kernels:
    - expr: "self > min_val && self < max_val ? grad_output : 0"
  samples: ["t(5, 37), t(5, 37), -1, 2"]

- op: hardsigmoid
  dtypes: [floating]
  kernels:
    - expr: math::divide(math::minimum(math::maximum(self + 3, T(0)), T(6)), T(6))

- op: hardsigmoid_backward
  dtypes: [floating]
  kernels:
    - expr: "self > -3 && self < 3 ? grad_output * (T(1) / 6) : 0"

- op: hardswish
  dtypes: [floating]
  result: common
  kernels:
    - expr: math::divide(self * math::minimum(math::maximum(self + 3, T(0)), T(6)), T(6))

- op: hardswish_backward
  dtypes: [floating]
  result: common
  kernels:
    - expr: "self <= -3 ? 0 : self >= 3 ? grad_output : grad_output * (math::divide(self, T(3)) + 0.5)"

- op: hardshrink
  dtypes: [floating]
  kernels:
    - expr: "math::abs(self) <= lambd ? 0 : self"

- op: hardshrink_backward
  dtypes: [floating]
  kernels:
    - expr: "math::abs(self) > lambd ? grad_out : 0"
  samples: ["t(5, 37), t(5, 37), 0.5"]

- op: softshrink
  dtypes: [floating]
  kernels:
    - expr: "math::abs(self) <= lambd ? self * 0 : self - math::copySign(lambd, self)"
  errors: ["t(3), -1"]

- op: softshrink_backward
  dtypes: [floating]
  kernels:
    - expr: "math::abs(self) > lambd ? grad_output : 0"
  samples: ["t(5, 37), t(5, 37), 0.5"]

- op: log_sigmoid_forward
  dtypes: [floating]
  kernels:
    - function: log_sigmoid_forward
  tested_in: ops/pointwise/test_activation.py

- op: log_sigmoid_backward
  dtypes: [floating]
  operands: [grad_output, self]
  result: common
  kernels:
    - expr: grad_output * math::sigmoid(-self)
  tested_in: ops/pointwise/test_activation.py

- op: _prelu_kernel
  dtypes: [floating]
  result: common
  kernels:
    - expr: "self > 0 ? self : self * weight"

- op: _prelu_kernel_backward
  dtypes: [floating]
  kernels:
    - function: prelu_backward
  samples: ["t(5, 37), t(5, 37), t(5, 1)"]

- op: glu
  dtypes: [floating]
  kernels:
    - function: glu
  samples: ["t(5, 74)", "t(4, 37), 0", "t(0, 4)"]
  errors: ["t(5)", "t()", "t(4), 2"]

- op: glu_backward
  dtypes: [floating]
  kernels:
    - function: glu_backward
  samples: ["t(5, 37), t(5, 74), 1", "t(2, 37), t(4, 37), 0"]
  errors: ["t(3), t(5), 0"]

- op: glu_jvp
  dtypes: [floating]
  kernels: [decomposition: activation.glu_jvp]
  tested_in: ops/pointwise/test_activation.py

- op: glu_backward_jvp
  dtypes: [floating]
  kernels: [decomposition: activation.glu_backward_jvp]
  tested_in: ops/pointwise/test_activation.py
