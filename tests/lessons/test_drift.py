"""Libraries are made to drift under lesson 01, and nbval has to catch each way of doing so."""

import os
import re
import subprocess
import sys

import pytest

from checks.address import ROOT
from nbhelpers.system.lessons import find_notebook

pytestmark = pytest.mark.slow

# For each: what is done to the libraries, and the cell and the words that the report must show.
DRIFTS = {
    "a removed function": (
        "del tokenizers.pre_tokenizers.Metaspace",
        "miniature = train_tokenizer",
        "has no attribute 'Metaspace'",
    ),
    "a renamed argument": (
        "tokenizers.pre_tokenizers.Metaspace = lambda replacement, prepend, split: None",
        "miniature = train_tokenizer",
        "unexpected keyword argument 'prepend_scheme'",
    ),
    "a silently changed tokenization": (
        "old = tokenizers.pre_tokenizers.Metaspace\n"
        "tokenizers.pre_tokenizers.Metaspace = lambda **o: old(**o | {'replacement': '▁'})",
        "miniature = train_tokenizer",
        "Cell outputs differ",
    ),
    "a deprecated function": (
        "old = tokenizers.normalizers.NFC\n"
        "def NFC():\n"
        "    __import__('warnings').warn('NFC is going away', DeprecationWarning, 2)\n"
        "    return old()\n"
        "tokenizers.normalizers.NFC = NFC",
        "miniature = train_tokenizer",
        "DeprecationWarning: NFC is going away",
    ),
    "a model that stops learning": (
        "import torch\ntorch.Tensor.backward = lambda loss: torch.autograd.backward(0 * loss)",
        "run.beats_baseline",
        "Beats the frequency baseline: False",
    ),
}


@pytest.mark.parametrize("drift", DRIFTS)
def test_the_report_names_notebook_cell_fault_and_versions(drift, tmp_path):
    change, cell, fault = DRIFTS[drift]
    (tmp_path / "sitecustomize.py").write_text(f"import tokenizers\n{change}", "utf-8")
    release = tmp_path / "pooch-99.0.dist-info"
    release.mkdir()
    (release / "METADATA").write_text("Name: pooch\nVersion: 99.0\n", "utf-8")

    nbval = ["-x", "--nbval-lax", "--nbval-current-env", "-p", "no:cacheprovider"]
    result = subprocess.run(
        [sys.executable, "-m", "pytest", *nbval, find_notebook("01")],
        cwd=ROOT,
        env=os.environ | {"NBHELPERS_PRESET": "quick", "PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    report = re.sub(r"\x1b\[[\d;]*m", "", result.stdout)
    assert result.returncode == 1
    assert re.search(r"01_esperberto.ipynb::Cell \d+", report)
    for expected in (cell, fault, "pooch 99.0 (pinned: "):
        assert expected in report
