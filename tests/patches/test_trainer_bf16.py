import pytest
import torch
import transformers


def test_works(tmp_path):
    assert transformers.TrainingArguments(tmp_path, bf16=True).bf16


@pytest.mark.skipif(torch.cuda.is_available() or torch.backends.mps.is_available(), reason="those are on its list")
def test_is_needed(tmp_path, unpatch):
    unpatch(transformers.training_args, "is_torch_bf16_gpu_available")
    with pytest.raises(ValueError, match="bf16"):
        transformers.TrainingArguments(tmp_path, bf16=True)
