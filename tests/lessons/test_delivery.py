"""The ways in which the project reaches someone who has no clone. They need the package index."""

import os
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest
from support import linked_environment

from checks.address import ROOT, address
from nbhelpers.system.lessons import find_notebook, lessons

pytestmark = pytest.mark.slow
OURS = r".*pretraining_notebooks|nbhelpers"
VERDICT = "Beats the frequency baseline: True"


@pytest.fixture
def repository(tmp_path):
    """This working tree, as a repository of its own."""
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    folder = tmp_path / "repository"
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in ("init -q", "add .", "commit -q --no-gpg-sign -m all"):
        subprocess.check_call([*git, *arguments.split()], cwd=folder)
    return folder


@pytest.fixture
def empty(tmp_path):
    (tmp_path / "empty").mkdir()
    return tmp_path / "empty"


def test_the_wheel_carries_the_lessons_and_runs_one_outside_the_clone(repository, empty, tmp_path):
    for private in ("01_esperberto.executed.ipynb", "01_a-Copy1.ipynb", "runs/notes.txt"):
        (repository / "notebooks" / private).parent.mkdir(exist_ok=True)
        (repository / "notebooks" / private).touch()
    pip = ["-m", "pip", "--quiet"]
    subprocess.check_call([sys.executable, *pip, "wheel", "--no-deps", "-w", tmp_path, repository])
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        carried = [name.split("/")[-1] for name in archive.namelist() if "/notebooks/" in name]
    assert sorted(carried) == [lesson.name for lesson in lessons()]

    shutil.rmtree(repository)
    python = linked_environment(tmp_path, OURS)
    subprocess.check_call([python, *pip, "install", f"{wheel}[torch]"])

    def nbhelpers(line):
        command = [python.with_name("nbhelpers"), *line.split()]
        return subprocess.check_output(command, cwd=empty, text=True)

    nbhelpers("lessons course")
    assert sorted(file.name for file in (empty / "course").iterdir()) == sorted(carried)
    assert "This machine is ready" in nbhelpers("doctor")
    assert VERDICT in nbhelpers("run 01 --preset quick -p CORPUS practice -p STEPS 60")


@pytest.mark.colab
def test_a_lone_notebook_installs_from_git_upgrades_nothing_and_runs_on(
    repository, empty, tmp_path
):
    colab_lacks = "papermill|conllu|nbval"
    python = linked_environment(tmp_path, f"{OURS}|{colab_lacks}")
    assert subprocess.call([python, "-c", "import nbhelpers"], cwd=empty) == 1

    notebook = nbformat.read(find_notebook("01"), as_version=4)
    install, parameters = notebook.cells[1:3]
    local = repository.as_uri().replace("://", "://localhost")  # older pips insist on a host
    install.source = install.source.replace(f"https://github.com/{address()}", local)
    parameters.source += "\nPRESET, CORPUS, STEPS = 'quick', 'practice', 60"
    for cell in notebook.cells:
        cell.get("outputs", []).clear()
    nbformat.write(notebook, empty / "lone.ipynb")
    execute = ["-m", "nbconvert", "--to", "notebook", "--execute", "--inplace", "lone.ipynb"]
    own_kernel = os.environ | {"JUPYTER_DATA_DIR": str(tmp_path / "jupyter")}
    subprocess.check_call([python, *execute], cwd=empty, env=own_kernel)

    assert VERDICT in (empty / "lone.ipynb").read_text("utf-8")
    added = {file.name.split("-")[0] for file in (tmp_path / "env").rglob("*.dist-info")}
    assert added == {"pretraining_notebooks", "papermill", "conllu"}
    listed = subprocess.check_output([python, "-m", "nbhelpers", "lessons", "."], cwd=empty)
    assert f"{len(lessons())}.".encode() in listed
