import ast
import re
import subprocess
import sys
import tomllib

import pytest

import certbound

MAY_IMPORT = {
    "core": set(),
    "symbolic": {"core"},
    "certify": {"core"},
    "certify/smt": {"core", "symbolic", "certify"},
    "sdp": {"core", "certify"},
    "discrepancy": {"core", "certify"},
    "privacy": {"core", "certify", "discrepancy", "sdp"},
    "studies": {"core", "symbolic", "certify", "sdp", "discrepancy", "privacy"},
    "cli": {"core", "symbolic", "certify", "sdp", "discrepancy", "privacy", "studies"},
}
FOLDERS = {folder.split("/")[0] for folder in MAY_IMPORT}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{'.' * node.level}{node.module or ''}.{a.name}" for a in node.names)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_go_one_way(root, folder):
    paths = set((root / folder).glob("*.py")) - {root / "core" / "__init__.py"}
    assert paths
    for path in paths:
        for name in imports(path):
            package, part = [*name.split("."), ""][:2]
            if package == "certbound":
                used = part if part in FOLDERS else "core"
                assert used in MAY_IMPORT[folder] | {folder}, f"{path.name} imports {name}"


def test_the_checker_imports_only_the_standard_library_and_itself(root):
    for path in (root / "certify" / "checker").glob("*.py"):
        for name in imports(path):
            own = name.startswith(".") and not name.startswith("...")
            assert own or name.split(".")[0] in sys.stdlib_module_names, f"{path.name}: {name}"


def test_the_kappa_search_takes_only_size_limits_from_the_checker(root):
    for path in (root / "sdp").glob("*.py"):
        for name in imports(path):
            if ".checker" in name:
                assert name.rsplit(".", 1)[1].startswith("MAX_"), f"{path.name} imports {name}"


def test_every_package_is_listed_for_the_wheel(root):
    found = {
        ".".join(("certbound", *path.parent.relative_to(root).parts)).replace(".core", "")
        for folder in FOLDERS
        for path in (root / folder).rglob("*.py")
    }
    settings = tomllib.loads((root / "pyproject.toml").read_text())
    assert found == set(settings["tool"]["setuptools"]["packages"])


@pytest.mark.parametrize("arguments", [["--help"], ["check", "format1/kappa-multikrum.json"]])
def test_help_and_check_import_no_solver(data, arguments):
    command = [sys.executable, "-X", "importtime", "-m", "certbound.cli", *arguments]
    run = subprocess.run(command, cwd=data, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"sympy", "cvxpy", "numpy", "numba", "z3", "clarabel"}


def test_every_public_name_loads_and_is_in_the_manual(root):
    page = (root / "docs" / "api.md").read_text()
    for name in certbound.__all__:
        assert getattr(certbound, name).__doc__
        assert f"`{name}" in page, name


def test_every_proof_page_that_is_cited_exists_and_is_indexed(root):
    pages = {path.name for path in (root / "proofs_notes").glob("*.md")} - {"README.md"}
    sources = "".join(p.read_text() for folder in FOLDERS for p in (root / folder).rglob("*.py"))
    assert set(re.findall(r"proofs_notes/([\w-]+\.md)", sources)) <= pages
    index = (root / "proofs_notes" / "README.md").read_text()
    assert set(re.findall(r"\(([\w-]+\.md)\)", index)) == pages
