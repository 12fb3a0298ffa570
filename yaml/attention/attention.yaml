# scaled_dot_product_attention, and the fast paths of torch.nn's transformer modules.

- op: _fused_sdp_choice
  dtypes: [any]
  kernels: [function: fused_sdp_choice]
  also_stub: _fused_sdp_choice_stub
  tested_in: ops/attention/test_attention.py

- op: _scaled_dot_product_fused_attention_overrideable
  dtypes: [float16, bfloat16, float32]
  kernels: [function: fused_attention]
  tested_in: ops/attention/test_attention.py

- op: _scaled_dot_product_fused_attention_overrideable_backward
  dtypes: [float16, bfloat16, float32]
  kernels: [function: fused_attention_backward]
  autograd: second_order_backward
  tested_in: ops/attention/test_attention.py

# A graph that was traced on the CPU names these.
- op: _scaled_dot_product_flash_attention_for_cpu
  dtypes: [floating]
  kernels: [decomposition: attention.flash_for_cpu]
  tested_in: ops/attention/test_attention.py

- op: _scaled_dot_product_flash_attention_for_cpu_backward
  dtypes: [floating]
  kernels: [decomposition: attention.flash_for_cpu_backward]
  tested_in: ops/attention/test_attention.py

- op: _native_multi_head_attention
  dtypes: [floating]
  kernels: [decomposition: attention.multi_head_attention]
  tested_in: ops/attention/test_attention.py

- op: _transformer_encoder_layer_fwd
  dtypes: [floating]
  kernels: [decomposition: attention.encoder_layer]
  tested_in: ops/attention/test_attention.py

- op: _nested_tensor_from_mask_left_aligned
  dtypes: [floating]
  kernels: [decomposition: attention.can_nest]
  tested_in: ops/attention/test_attention.py
