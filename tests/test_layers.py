"""The shape of src/."""

import re

from support.tools import ROOT

SOURCES = [path for path in (ROOT / "src").rglob("*") if path.suffix in (".c", ".h", ".cc")]
# Makefile.am includes the folders from the lowest to the highest.
LAYERS = re.findall(r"^include src/(\w+)/local.mk", (ROOT / "Makefile.am").read_text(), re.MULTILINE)


def folder_of(path):
    return path.relative_to(ROOT / "src").parts[0]


def test_a_folder_includes_only_the_folders_before_it():
    includes = [(path, name) for path in SOURCES for name in re.findall(r'#include "([^"/]+)/', path.read_text())]
    assert includes
    assert [(path, name) for path, name in includes if name not in LAYERS[: LAYERS.index(folder_of(path)) + 1]] == []


def test_only_one_folder_knows_libfuse():
    assert {folder_of(path) for path in SOURCES if "#include <fuse" in path.read_text()} == {"fuse"}
