"""How the source is laid out."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "autoencoder_models"
MODULES = {".".join(path.relative_to(PACKAGE).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}
TUTORIAL = ["agn", "tied", "plain", "masking", "variational", "preprocessing"]
LAYERS = [
    ["support"],
    ["preprocessing"],
    ["io", "plots", "schema"],
    ["training"],
    TUTORIAL,
    ["runtime", "cells"],
    ["tasks"],
    ["cli"],
]


def layer_of(module):
    return next(index for index, names in enumerate(LAYERS) if module.split(".")[0] in names)


def imports(module):
    """The package's own modules that this one imports, anywhere in it."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            parts = module.split(".")[: -node.level] + (node.module.split(".") if node.module else [])
            found |= {".".join(parts), *(".".join([*parts, alias.name]) for alias in node.names)}
    return found & set(MODULES)


def test_imports_run_one_way():
    graph = {module: imports(module) for module in MODULES}
    assert sum(map(len, graph.values())) > 100
    TopologicalSorter(graph).prepare()  # raises on a cycle
    for module, imported in graph.items():
        if module != "__init__":
            assert all(layer_of(other) <= layer_of(module) for other in imported), module


def test_no_task_reaches_into_another_and_the_commands_name_none():
    tasks = {f"tasks.{path.parent.name}" for path in PACKAGE.glob("tasks/*/__init__.py")}
    assert len(tasks) >= 4
    for module in set(MODULES) - {"tasks.__init__", "cli.recipes"}:
        reached = {
            ".".join(other.split(".")[:2]) for other in imports(module) if other.count(".") > 1
        } & tasks
        assert reached <= {".".join(module.split(".")[:2])}, module


def test_the_layers_of_data_need_no_tensorflow():
    light = [module for module in MODULES if module.startswith(("schema", "io", "plots"))]
    program = "import sys; sys.modules['tensorflow'] = None\n"
    program += "".join(f"import autoencoder_models.{module}\n" for module in light)
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_everything_public_has_a_docstring():
    bare = []
    for path in [*MODULES.values(), *ROOT.glob("scripts/*.py")]:
        tree = ast.parse(path.read_text("utf-8"))
        methods = [
            inner
            for node in tree.body
            if isinstance(node, ast.ClassDef) and node.name[0] != "_"
            for inner in node.body
        ]
        for node in [*tree.body, *methods]:
            is_public = isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_")
            if is_public and "setter" not in ast.unparse(node.decorator_list) and not ast.get_docstring(node):
                bare.append(f"{path.name}: {node.name}")
    assert bare == []


def test_the_top_level_holds_the_tutorial_alone():
    assert {path.stem for path in PACKAGE.glob("*.py")} == {"__init__", *TUTORIAL}
