# Fused optimizer steps, and GradScaler's ops.

- op: [_fused_adam_, _fused_adam_.tensor_lr]
  dtypes: [floating]
  kernels:
    - function: fused_adam
  tested_in: ops/optimizer/test_optimizer.py

- op: [_fused_adamw_, _fused_adamw_.tensor_lr]
  dtypes: [floating]
  kernels:
    - function: fused_adamw
  tested_in: ops/optimizer/test_optimizer.py

- op: [_fused_sgd_, _fused_sgd_.tensor_lr]
  dtypes: [floating]
  kernels:
    - function: fused_sgd
  tested_in: ops/optimizer/test_optimizer.py

- op: [_fused_adagrad_, _fused_adagrad_.tensor_lr]
  dtypes: [floating]
  kernels:
    - function: fused_adagrad
  tested_in: ops/optimizer/test_optimizer.py

- op: _amp_foreach_non_finite_check_and_unscale_
  dtypes: [floating]
  kernels:
    - function: unscale
  tested_in: ops/optimizer/test_optimizer.py

- op: _amp_update_scale_
  dtypes: [float32]
  kernels:
    - function: update_scale
  tested_in: ops/optimizer/test_optimizer.py
