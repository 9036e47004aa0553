"""The build of the functions and layers."""

import hashlib
import re
import subprocess

import pytest

from layers import build as layer_build
from tests.support.aws_tools import LAMBDA_PYTHON, ROOT, build, built_assets


def files(assets):
    return [path for path in assets.rglob("*") if path.is_file()]


def digests(assets):
    return {p.relative_to(assets): hashlib.sha256(p.read_bytes()).digest() for p in files(assets)}


def test_a_second_build_in_another_folder_gives_the_same_bytes(tmp_path):
    assert digests(built_assets()) == digests(build(tmp_path))


def test_no_built_file_names_the_checkout():
    checkout = str(ROOT).encode()
    assert [path for path in files(built_assets()) if checkout in path.read_bytes()] == []


def test_every_module_that_can_run_on_lambda_imports_from_the_layers_alone():
    layers = built_assets() / "layers"
    core = layers / "core" / "python"
    modules = [
        ".".join(parts)
        for path in (core / "engrain_core").rglob("*.py")
        if (parts := path.relative_to(core).with_suffix("").parts)[1:3] == ("integrations", "mcp")
        or not {"cli", "server", "integrations"} & set(parts)
    ]
    subprocess.run(
        [LAMBDA_PYTHON, "-B", "-c", f"import {', '.join(modules)}"],
        env={"PYTHONPATH": f"{layers / 'dependencies' / 'python'}:{core}"},
        check=True,
    )


def test_the_layers_keep_every_aws_service_that_the_code_calls():
    sources = [*(ROOT / "layers" / "core").rglob("*.py"), *(ROOT / "functions").rglob("*.py")]
    text = "".join(path.read_text(encoding="utf-8") for path in sources)
    called = set(re.findall(r'\bclient\(\s*"([a-z0-9-]+)"', text))
    assert {"dynamodb", "events"} <= called <= layer_build.AWS_SERVICES


def test_the_layers_are_built_for_the_functions_runtime(template):
    packages = built_assets() / "layers" / "dependencies" / "python"
    modules = {re.search(r"\.(cpython-.*)\.so", p.name)[1] for p in packages.rglob("*.cpython*.so")}
    ((runtime, architecture),) = {
        (function["Runtime"], *function["Architectures"])
        for function in template.functions.values()
    }
    version = runtime.removeprefix("python").replace(".", "")
    assert modules == {f"cpython-{version}-{architecture}-linux-gnu"}


def test_assets_beyond_lambdas_limit_fail_and_name_the_largest_part(tmp_path):
    for part, megabytes in {"layers/large": 240, "layers/small": 9, "functions/api": 1}.items():
        (tmp_path / part).mkdir(parents=True)
        with (tmp_path / part / "sparse").open("wb") as file:
            file.truncate(megabytes * 1024 * 1024)
    assert layer_build.check_size(tmp_path) == 250 * 1024 * 1024

    (tmp_path / "functions" / "api" / "one-more").write_bytes(b"1")

    with pytest.raises(layer_build.TooLargeError, match="large 240 MB"):
        layer_build.check_size(tmp_path)
