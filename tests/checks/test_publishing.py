import re
import shutil

import pytest
import yaml
from support import snapshot, tiny_settings

from checks import gpu_use
from checks.address import ROOT, address, pages, set_address
from nbhelpers.system.storage import write_json
from nbhelpers.training import train

WORKFLOWS = sorted(ROOT.glob(".github/workflows/*.yml"))


@pytest.fixture
def clone(tmp_path):
    for page in pages():
        (tmp_path / page.relative_to(ROOT)).parent.mkdir(exist_ok=True)
        shutil.copy(page, tmp_path / page.relative_to(ROOT))
    return tmp_path


def test_one_command_changes_every_link_and_nothing_else(clone):
    set_address("some-school/first", clone)
    assert "no public address" not in (clone / "README.md").read_text("utf-8")
    before = snapshot(clone)
    set_address("some-school/first.course", clone)
    assert address(clone) == "some-school/first.course"
    assert not any(address().encode() in content for content in snapshot(clone).values())
    assert snapshot(clone) == {
        page: content.replace(b"school/first", b"school/first.course")
        for page, content in before.items()
    }


@pytest.mark.parametrize("wrong", ["course", "a/b/c", 'a/b"', "https://github.com/a/b", "a/b.git"])
def test_what_is_no_address_changes_nothing(clone, wrong):
    before = snapshot(clone)
    with pytest.raises(SystemExit, match="OWNER/NAME"):
        set_address(wrong, clone)
    assert snapshot(clone) == before


def test_the_gpu_check_fails_on_a_real_cpu_run_and_on_none(data, tmp_path):
    with pytest.raises(SystemExit, match="no finished run"):
        gpu_use.main([str(tmp_path)])
    write_json(tmp_path / "elsewhere/metrics.json", {"hardware": "T4 in fp16", "gpu": "T4"})
    gpu_use.main([str(tmp_path)])
    train(data, tiny_settings(steps=1))
    with pytest.raises(SystemExit, match="did not use the GPU"):
        gpu_use.main([str(tmp_path)])


def test_workflows_call_every_test_target_and_no_other():
    called = set()
    for file in WORKFLOWS:
        called.update(re.findall(r"\btest(?:-\w+)?(?=[,\] ])", file.read_text("utf-8")))
    targets = re.findall(r"^(test[\w-]*):", (ROOT / "Makefile").read_text("utf-8"), re.M)
    assert called == set(targets)


@pytest.mark.parametrize("file", WORKFLOWS, ids=lambda file: file.name)
def test_a_pull_request_never_reaches_a_runner_of_our_own(file):
    workflow = yaml.load(file.read_bytes(), yaml.BaseLoader)
    hosted = all(job["runs-on"] == "ubuntu-latest" for job in workflow["jobs"].values())
    assert hosted or set(workflow["on"]) <= {"push", "schedule", "workflow_dispatch"}
