"""How the report joins the manifest with conformance results."""

import json
import re

from torch_metalops._cli.coverage import FORMATS, Report
from torch_metalops._cli.coverage.report import LACKING
from torch_metalops._cli.results import Case, Result, Setup

SETUP = Setup("vulkan", "Some GPU", "2.13.0")
RESULTS = {
    Case("sinc", "float32", False): Result("passed", "", ("sin", "clone", "add_.Tensor")),
    Case("sin", "float32", False): Result("wrong", "</script>", ("sin", "clone", "cos")),
    Case("exp", "bool", False): Result("fallback", "aten::exp.out"),
}


def test_a_failure_counts_against_the_op_that_it_points_to():
    report = Report({SETUP: RESULTS})
    assert {
        row.op: row.results[SETUP] for row in report.rows if row.op in ("sin", "cos", "exp", "add.Tensor", "tan")
    } == {
        "sin": {"float32": "failed"},
        "cos": {"float32": "failed"},
        "exp": {"bool": "fallback"},
        "add.Tensor": {"float32": "passed"},
        "tan": {},
    }
    assert re.search(r"\| `sin` \|.*\*\*failed: float32\*\*", FORMATS["md"](report))

    page = FORMATS["html"](report)
    assert page.count("</script>") == 1 and "http" not in page
    assert json.loads(re.search("const report = (.*);", page)[1])["runs"][0]["totals"]["bool"] == {"fallback": 1}


def test_the_saved_list_has_each_op_that_this_release_lacks():
    report = Report({})
    unsaved = {row.op for row in report.rows if row.kind == "fallback"} - set(LACKING.read_text().split())
    assert not unsaved, f"give each an entry in yaml/, or a line in {LACKING}"
