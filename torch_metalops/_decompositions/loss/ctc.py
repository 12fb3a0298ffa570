"""The CTC loss with its lengths in tensors, on any device. They set the size of its working memory."""

from typing import Any

import torch
from torch import Tensor


def loss(log_probs: Tensor, targets: Tensor, steps: Tensor, lengths: Tensor, *rest: Any) -> Any:
    return torch.ops.aten._ctc_loss.default(log_probs, targets, steps.tolist(), lengths.tolist(), *rest)


def backward(grad: Tensor, log_probs: Tensor, targets: Tensor, steps: Tensor, lengths: Tensor, *rest: Any) -> Any:
    return torch.ops.aten._ctc_loss_backward.default(grad, log_probs, targets, steps.tolist(), lengths.tolist(), *rest)
