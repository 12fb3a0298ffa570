"""The back end's own code on the stand-in, and the mistakes in it that the stand-in must notice."""

import pytest

from metal import host
from support import output_of, run_python

PLANTED = {
    "a buffer is not resident": ("device.mm", "residency_.add(handle_.get());", "", "memory that is not resident"),
    "a leak": ("device.mm", "    encoder_.reset();", "encoder_->retain(), encoder_.reset();", "was leaked"),
    "an over-release": (
        "device.mm",
        "NS::RetainPtr(queue_->commandBuffer())",
        "NS::TransferPtr(queue_->commandBuffer())",
        "after its last release",
    ),
    "no pool": ("device.mm", "const Pool handler_pool;", "", "autoreleased with no pool"),
    "an encoder is left open": ("device.mm", "encoder_->endEncoding();", "", "released before endEncoding"),
    "a late handler": ("device.mm", "commands_.reset();", "commands_->addCompletedHandler(report);", "changed after"),
    "no barrier": ("device.mm", "MTL::BarrierScopeBuffers", "MTL::BarrierScopeTextures", "barriers order commands"),
    "no fence": ("device.mm", "encoder_->updateFence(fence_.get());", "", "no fence orders"),
    "an error is dropped": ("device.mm", "StatusError", "StatusScheduled", "untrue: a planted failure"),
    "the watchdog is not relaxed": ("watchdog.mm", "constructor", "unused", "before the watchdog was relaxed"),
    "a leak from the registry": ("cores.mm", "IOObjectRelease(driver);", "", "io_service_t was leaked"),
    "fast math": ("adapter.mm", "MathModeSafe", "MathModeFast", "fast math is on"),
    "long long": ("msl.cpp", "word.remove_suffix(1)", "word.remove_suffix(0)", "call to 'select' is ambiguous"),
}


def test_the_whole_interface():
    finished = host.exercise()
    assert (finished.returncode, finished.stderr) == (0, "")


@pytest.mark.parametrize("fault", PLANTED)
def test_a_planted_fault_is_found(fault):
    *change, complaint = PLANTED[fault]
    finished = host.exercise(*change)
    assert finished.returncode != 0 and complaint in finished.stderr


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("arguments.size(), 0);", "arguments.size());", "no matching member function"),
        ("Pool pool;", "Pool pool; int x;", "unused"),
    ],
)
def test_the_compiler_refuses_a_wrong_call_and_a_warning(old, new, complaint):
    path = host.CSRC / "gpu/metal/device.mm"
    with pytest.raises(RuntimeError, match=complaint):
        host.compiled(path, path.read_text().replace(old, new))


@pytest.mark.parametrize(("listed", "cores"), [(76, 76), (0, 8)])
def test_the_registry_gives_the_number_of_cores(listed, cores):
    code = "print(torch.metalops.get_device_properties().multi_processor_count)"
    assert int(output_of(code=code, **host.preloaded(), STAND_IN_CORES=listed)) == cores


def test_without_a_usable_device_the_error_says_why():
    shown = output_of("-m", "torch_metalops", "info", **host.preloaded(), STAND_IN_VIRTUAL_MACHINE=1)
    assert "Metal stand-in lacks Metal 3" in shown and "M1 or later" in shown
    assert "Metal needs macOS" in run_python(code="torch.ones(1, device='metalops')", METALOPS_BACKEND="metal").stderr
