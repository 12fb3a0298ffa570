# Alignments of speech with its transcript.

- op: torchaudio::rnnt_loss_forward
  schema: >-
    (Tensor logits, Tensor targets, Tensor logit_lengths, Tensor target_lengths, int blank, float clamp,
    bool fused_log_softmax) -> (Tensor, Tensor)
  dtypes: [float16, float32]
  kernels: [function: rnnt_loss]
  tested_in: ops/audio/test_alignment.py

- op: torchaudio::forced_align
  schema: (Tensor log_probs, Tensor targets, Tensor input_lengths, Tensor target_lengths, int blank) -> (Tensor, Tensor)
  dtypes: [float16, float32, float64]
  kernels: [function: forced_align]
  tested_in: ops/audio/test_alignment.py
