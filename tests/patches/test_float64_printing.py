from support import NO_FLOAT64, output_of


def test_works():
    code = """
        import io
        patch = torch_metalops._patches.find()["float64_printing"]
        assert patch.state == "waiting for a device without float64"
        torch.save(torch.ones(2), saved := io.BytesIO())
        saved.seek(0)
        assert "[1., 1.]" in str(torch.load(saved, map_location="metalops")) and patch.state == "applied"

        for x in torch.tensor([1e-9, -2.5, 3e8]), torch.rand(2000).half(), torch.rand(2).double(), torch.ones(2) * 1j:
            shown = "".join(str(x.to("metalops")).split()).replace(",device='metalops:0'", "")
            assert shown == "".join(str(x).split()), shown
    """
    output_of(code=code, **NO_FLOAT64)


def test_is_needed():
    code = """
        import pytest
        with pytest.raises(NotImplementedError, match="has no float64; use float32"):
            str(torch.tensor([0.5, 2.0], device="metalops"))
    """
    output_of(code=code, METALOPS_PATCHES="off", **NO_FLOAT64)
