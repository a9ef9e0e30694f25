"""Stands in for the public xxhash package, so that inkling's recipe can be tried with no network."""

import os
from pathlib import Path

from conan import ConanFile
from conan.tools.files import copy


class XxhashStandIn(ConanFile):  # type: ignore[misc]
    name = "xxhash"
    version = "0.8.1"
    package_type = "header-library"

    def package(self) -> None:
        header = Path(os.environ["INKLING_XXHASH_HEADER"])
        copy(self, header.name, header.parent, Path(self.package_folder, "include"))

    def package_info(self) -> None:
        self.cpp_info.set_property("cmake_file_name", "xxHash")
        self.cpp_info.set_property("cmake_target_name", "xxHash::xxhash")
