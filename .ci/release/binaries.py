"""Compiles the programs, and checks that they run where their packages say."""

import os
import shutil
import struct
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.dynamic import DynamicSection
from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerNeedSection

from .platforms import OLDEST_GLIBC, OLDEST_MACOS, Platform
from .project import PROGRAMS, TARGET, PackageError, run

ELF_MACHINES = {"x86_64": "EM_X86_64", "aarch64": "EM_AARCH64"}
MACH_O_MAGIC = 0xFEEDFACF
MACH_O_CPUS = {"x86_64": 0x01000007, "aarch64": 0x0100000C}
# What a manylinux wheel may take for granted.
SYSTEM_LIBRARIES = ("ld-linux", "libc.", "libdl.", "libgcc_s.", "libm.", "libpthread.", "librt.", "libutil.")


def build(platform: Platform, folder: Path, profile: Path | None) -> None:
    flags = ("--release", "--locked", "--workspace", "--bins")
    if platform.system == "linux":
        use_profile = f"-Cprofile-use={profile}" if profile else None
        # zig links against the symbols of an older glibc than this machine's.
        target = ("--target", f"{platform.rust_target}.{OLDEST_GLIBC}")
        # zigbuild would switch this off, which gives the functions other names than the profile has.
        same_names = ("--config", "target-applies-to-host=true") if profile else ()
        run("cargo", "zigbuild", *flags, *target, *same_names, rustc_flag=use_profile)
    else:
        os.environ["MACOSX_DEPLOYMENT_TARGET"] = OLDEST_MACOS
        run("cargo", "build", *flags, "--target", platform.rust_target)
    folder.mkdir(parents=True, exist_ok=True)
    for program in PROGRAMS:
        shutil.copy(TARGET / platform.rust_target / "release" / program, folder)


def verify(platform: Platform, folder: Path, glibc: str) -> None:
    for program in PROGRAMS:
        path = folder / program
        if not path.is_file():
            raise PackageError(f"{path} does not exist")
        if platform.system == "linux":
            verify_elf(path, platform, glibc)
        else:
            verify_mach_o(path, platform)


def verify_mach_o(path: Path, platform: Platform) -> None:
    expected = struct.pack("<II", MACH_O_MAGIC, MACH_O_CPUS[platform.cpu])
    with path.open("rb") as file:
        if file.read(len(expected)) != expected:
            raise PackageError(f"{path} is not a program for {platform.name}")


def verify_elf(path: Path, platform: Platform, glibc: str) -> None:
    with path.open("rb") as file:
        try:
            elf = ELFFile(file)
        except ELFError as error:
            raise PackageError(f"{path} is not a program for {platform.name}: {error}") from error
        if elf["e_machine"] != ELF_MACHINES[platform.cpu]:
            raise PackageError(f"{path} is not a program for {platform.name}")
        libraries = needed_libraries(elf)
        versions = needed_glibc_versions(elf)

    for library in libraries:
        if not library.startswith(SYSTEM_LIBRARIES):
            raise PackageError(f"{path} needs {library}, which not every Linux has")
    if not versions:
        raise PackageError(f"{path} is not linked against glibc")
    newest = max(versions, key=version_numbers)
    if version_numbers(newest) > version_numbers(glibc):
        raise PackageError(f"{path} needs glibc {newest}, but must run on {glibc}")


def needed_libraries(elf: ELFFile) -> list[str]:
    libraries = []
    for section in elf.iter_sections():
        if isinstance(section, DynamicSection):
            libraries += [tag.needed for tag in section.iter_tags("DT_NEEDED")]  # type: ignore[attr-defined]
    return libraries


def needed_glibc_versions(elf: ELFFile) -> list[str]:
    versions = []
    for section in elf.iter_sections():
        if isinstance(section, GNUVerNeedSection):
            for _library, needs in section.iter_versions():
                versions += [need.name.removeprefix("GLIBC_") for need in needs if need.name.startswith("GLIBC_")]
    return versions


def version_numbers(version: str) -> list[int]:
    return [int(number) for number in version.split(".")]
