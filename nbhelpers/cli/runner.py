"""Executing notebooks with papermill, without the ways in which that can pass falsely."""

import ast
import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient.exceptions import DeadKernelError

from nbhelpers.errors import NbhelpersError
from nbhelpers.setting_types import from_text
from nbhelpers.system.lessons import find_notebook, framework_of, lessons, runnable_lessons
from nbhelpers.system.storage import runs_root, short_path
from nbhelpers.system.versions import differences, require

_TYPES = {"str": str, "int": int, "float": float, "bool": bool, "None": type(None)}
# A kernel may stop before its own handler of the request to stop returns, and asyncio reports it.
_QUIET_SHUTDOWN = (
    "__import__('logging').getLogger('asyncio')"
    ".addFilter(lambda record: 'coro=<Kernel.' not in record.getMessage())"
)


def run_notebooks(
    names: Sequence[str | os.PathLike[str]] = (),
    parameters: Mapping[str, Any] | None = None,
    output: str | os.PathLike[str] | None = None,
) -> list[Path]:
    """Execute notebooks (by default every lesson), and return the executed copies.

    Each notebook gets those parameters that it declares. One that none declares is refused.
    """
    notebooks = [find_notebook(name) for name in names] or runnable_lessons()
    for lesson in lessons():
        if any(lesson.name == notebook.name for notebook in notebooks):
            require(framework_of(lesson))
    declared = [declared_parameters(notebook) for notebook in notebooks]
    given = dict(parameters or {})
    known = sorted({name for types in declared for name in types})
    if unknown := sorted(given.keys() - known):
        raise NbhelpersError(
            f"Unknown parameter {', '.join(unknown)}. There are: {', '.join(known) or 'none'}."
        )
    typed = [
        {name: _typed(name, value, types[name]) for name, value in given.items() if name in types}
        for types in declared
    ]
    folder = Path(output).expanduser() if output else runs_root()
    return [_execute(*job, folder) for job in zip(notebooks, typed, strict=True)]


def declared_parameters(notebook: Path) -> dict[str, tuple[type, ...]]:
    """The names in the cell tagged `parameters`, each with the types that it accepts."""
    try:
        cells = nbformat.read(notebook, as_version=4).cells
        tagged = [cell.source for cell in cells if "parameters" in cell.metadata.get("tags", [])]
        statements = ast.parse("\n".join(tagged)).body
    except (ValueError, AttributeError, SyntaxError, nbformat.ValidationError) as error:
        raise NbhelpersError(f"{notebook} is not a notebook that can be run: {error}") from error
    declared: dict[str, tuple[type, ...]] = {}
    for statement in statements:
        match statement:
            case ast.AnnAssign(target=ast.Name(id=name), annotation=annotation):
                parts = ast.unparse(annotation).split(" | ")
                declared[name] = tuple(_TYPES.get(part, object) for part in parts)
            case ast.Assign(targets=[ast.Name(id=name)], value=default):
                literal = default.value if isinstance(default, ast.Constant) else None
                declared[name] = (object if literal is None else type(literal),)
    return declared


def _typed(name: str, value: Any, types: tuple[type, ...]) -> Any:
    if isinstance(value, str) and str not in types:
        value = from_text(value)
    if object in types or type(value) in types or (type(value) is int and float in types):
        return value
    wanted = " or ".join(kind.__name__ for kind in types if kind is not type(None))
    raise NbhelpersError(f"The parameter {name} must be {wanted}, not {value!r}.")


class _ThisPythonKernel(AsyncKernelManager):
    """An installed `python3` kernel may belong to another environment, so none is looked at."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options | {"kernel_spec_manager": KernelSpecManager(kernel_dirs=[])})


def _execute(notebook: Path, parameters: dict[str, Any], folder: Path) -> Path:
    copy = folder / f"{notebook.stem}.executed.ipynb"  # so it never has a lesson's name
    folder.mkdir(parents=True, exist_ok=True)
    print(f"Running {notebook.name}", flush=True)
    started = time.monotonic()
    # papermill kills the kernel, and Python would then report tidying up tqdm's lock.
    quieter = os.environ.get("PYTHONWARNINGS", "") + ",ignore:resource_tracker:UserWarning"
    try:
        with _in_environment(NBHELPERS_RUNS=str(folder), PYTHONWARNINGS=quieter):
            executed = papermill.execute_notebook(
                _literal(notebook),
                _literal(copy),
                parameters,
                kernel_name="python3",
                kernel_manager_class=_ThisPythonKernel,
                extra_arguments=[
                    "--IPKernelApp.capture_fd_output=False",  # the training bar needs the terminal
                    "--log-level=CRITICAL",  # the interrupt at shutdown can be logged as an error
                    f"--IPKernelApp.exec_lines={_QUIET_SHUTDOWN}",
                ],
                progress_bar=False,
                stdout_file=sys.stdout,
                stderr_file=sys.stderr,
            )
    except papermill.PapermillExecutionError as error:
        first_line = error.source.strip().partition("\n")[0]
        problem = (
            f"failed in cell [{error.exec_count}] (`{first_line}`)\n{error.ename}: {error.evalue}"
        )
        raise _failure(notebook, copy, problem) from error
    except DeadKernelError as error:
        problem = f"lost its kernel {_unfinished(copy)}, most likely for lack of memory."
        raise _failure(notebook, copy, problem) from error
    # papermill counts sys.exit(0) as success, though the cells after it never ran.
    if any(cell.metadata.papermill.status != "completed" for cell in executed.cells):
        raise _failure(notebook, copy, f"exited {_unfinished(copy)}, before its end.")
    seconds = time.monotonic() - started
    print(f"Finished in {seconds:.0f} s. The executed notebook is {short_path(copy)}", flush=True)
    return copy


@contextmanager
def _in_environment(**variables: str) -> Iterator[None]:
    """For the kernel, which papermill starts with this process's variables."""
    before = os.environ.copy()
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _literal(path: Path) -> str:
    """papermill would take braces in a path for a template, and some prefixes for a URL."""
    return str(path.absolute()).replace("{", "{{").replace("}", "}}")


def _unfinished(copy: Path) -> str:
    cells = [cell for cell in nbformat.read(copy, as_version=4).cells if cell.cell_type == "code"]
    for number, cell in enumerate(cells, 1):
        if cell.metadata.papermill.status != "completed" or any(
            output.output_type == "error" for output in cell.outputs
        ):
            return f"in cell [{number}] (`{cell.source.strip().partition('\n')[0]}`)"
    return "after its last cell"


def _failure(notebook: Path, copy: Path, problem: str) -> NbhelpersError:
    kept = f"The executed copy is {short_path(copy)}"
    return NbhelpersError(f"{notebook.name} {problem}\n{differences()}\n{kept}")
