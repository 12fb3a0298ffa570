"""The software driver, posing as a GPU so that it gets a GPU's kernels, at each subgroup size that it has."""

import pytest
from drivers.mesa import output_on

# A subgroup has a lane for each 32 of these bits. The driver's own matrices, of 8 x 8 x 8, need subgroups of 8.
POSES = {
    "subgroups of 4": ("lvp:128", "discrete,registers=1024,matrix_shape=8x8x8"),
    "subgroups of 8": ("lvp:256", "discrete,matrices,matrix_shape=8x8x8"),
    "subgroups of 16 like Xe2": ("lvp:512", "discrete,registers=128,matrix_shape=8x16x16"),
    "like an old laptop": ("lvp:256", "integrated,registers=128,no_float16,no_float_atomics"),
}


@pytest.mark.parametrize("pose", POSES)
def test_answers(pose):
    driver, words = POSES[pose]
    report = output_on(
        driver, "-m", "pytest", "-q", "-p", "no:cacheprovider", "tests/drivers/answers.py", _METALOPS_POSE=words
    )
    assert " passed" in report
