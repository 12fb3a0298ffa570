from support import NO_FLOAT64, output_of

TRAIN = """
        def train(device):
            weight = torch.nn.Parameter(torch.ones(3, device=device))
            optimizer, scaler = torch.optim.SGD([weight], lr=0.5), torch.amp.GradScaler(device, init_scale=1000.0)
            for factor in 3.0, torch.inf, 5.0:
                optimizer.zero_grad()
                scaler.scale((weight * factor).sum()).backward()
                scaler.step(optimizer)
                scaler.update()
            return weight.tolist(), scaler.get_scale(), type(scaler._scale)
"""


def test_works():
    code = """
        assert train("metalops") == train("cpu")
    """
    output_of(code=TRAIN + code, **NO_FLOAT64)


def test_is_needed():
    code = """
        import pytest
        with pytest.raises(NotImplementedError, match="has no float64; use float32"):
            train("metalops")
    """
    output_of(code=TRAIN + code, METALOPS_PATCHES="off", **NO_FLOAT64)
