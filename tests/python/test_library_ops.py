"""The manifest's entries for other libraries' ops. Each test defines the library itself, in a process of its own."""

import textwrap

import pytest

from support import output_of, run_python

LIBRARY = """
import torch
library = torch.library.Library("torchvision", "DEF")
library.define("nms(Tensor dets, Tensor scores, {} iou_threshold) -> Tensor")
library.impl("nms", lambda dets, scores, threshold: torch.tensor([7]), "CPU")
"""
BOXES = """
import pytest, sys
boxes = torch.tensor([[0.0, 0, 4, 4], [0, 0, 4, 3], [5, 5, 6, 6]]).to("metalops")
scores = torch.tensor([1.0, 3, 2]).to("metalops")
nms = torch.ops.torchvision.nms
"""
OURS = "import torch_metalops\n"


def run(*parts):
    finished = run_python("-c", "".join(map(textwrap.dedent, parts)), METALOPS_FALLBACK="allow")
    assert finished.returncode == 0, finished.stderr
    return finished.stderr


@pytest.mark.parametrize("order", [1, -1], ids=["library first", "library last"])
def test_it_gets_the_kernel_the_checks_and_the_fallback(order):
    checks = """
        kept = nms(boxes, scores, 0.5)
        assert kept.tolist() == [1, 2] and kept.is_metalops and not torch.metalops.fallback_counts()
        with pytest.raises(RuntimeError, match="at least two devices"):
            nms(boxes, scores.cpu(), 0.5)
        with pytest.raises(NotImplementedError, match="nms. not implemented for 'Int'"):
            nms(boxes.int(), scores.int(), 0.5)
        assert nms(boxes.to(torch.uint16), scores, 0.5).tolist() == [7]
        assert torch.metalops.fallback_counts() == {"torchvision::nms": 1} and "torchvision" not in sys.modules
    """
    run(*[LIBRARY.format("float"), OURS][::order], BOXES, checks)


def test_a_library_whose_schema_has_changed_loads_and_falls_back():
    checks = "assert [nms(boxes, scores, 'half').item() for _ in range(2)] == [7, 7]"
    assert run(OURS, LIBRARY.format("str"), BOXES, checks).count("but the installed library has") == 1


@pytest.mark.parametrize(
    ("library", "report"),
    [
        (LIBRARY.format("float"), "0 ops match the CPU, 1 don't"),
        ("raise ImportError", "0 don't, and 0 have no sample.\nThe ops of torchvision were not tested"),
    ],
    ids=["disagrees", "absent"],
)
def test_selftest_compares_with_the_library(tmp_path, library, report):
    (tmp_path / "torchvision.py").write_text(library)
    code = f"import sys; sys.path.insert(0, {str(tmp_path)!r}); from torch_metalops._cli import selftest"
    assert report in output_of(code=f"{code}; selftest.run(['nms'], False)")
