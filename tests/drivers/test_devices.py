"""Which GPUs are listed, and what is made of them."""

import pytest
from drivers.mesa import GPUS, output_on

NAMES = "print([torch.metalops.get_device_name(i) for i in range(torch.metalops.device_count())])"


@pytest.mark.parametrize(
    ("driver", "name"), [(GPUS["Polaris"], "RX 580"), ("nouveau:134", "NVK")], ids=["Polaris", "Pascal"]
)
def test_a_gpu_without_float16_is_preferred_to_the_cpu(driver, name):
    listed = output_on(f"lvp:256+{driver}", code=NAMES)
    assert name in listed
    assert "llvmpipe" not in listed


def test_a_gpu_under_two_drivers_is_listed_once():
    assert output_on(f"{GPUS['RDNA2']}+{GPUS['RDNA2']}", code=NAMES).count("RX 6800") == 1


def test_a_refused_gpu_is_named_with_the_reason():
    """A GeForce of the 600 series."""
    code = """
        import pytest
        with pytest.warns(UserWarning, match="software driver.*NVK.* lacks Vulkan 1.3"):
            assert torch.ones(2, device="metalops").sum().item() == 2
    """
    output_on("nouveau:e4+lvp:256", code=code)
    assert "lacks Vulkan 1.3" in output_on("nouveau:e4+lvp:256", "-m", "torch_metalops", "info")


def test_an_apu_has_all_its_heaps_and_is_written_directly():
    code = """
        torch.ones(1 << 20).to("metalops")
        print(torch_metalops._C.counters()["submissions"], torch.metalops.get_device_properties().total_memory >> 30)
    """
    assert output_on(GPUS["AMD APU"], code=code).split() == ["0", "15"]  # of 10.6 and 5.3 GiB
