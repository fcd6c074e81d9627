"""Packs built binaries: one npm package that carries them all, and a wheel for each."""

import argparse
import base64
import hashlib
import json
import re
import shutil
import subprocess
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LICENCES = [
    ROOT / "LICENSE-MIT",
    ROOT / "LICENSE-APACHE",
    ROOT / "crates/surefoot-browser/page/dist/NOTICE",
    ROOT / "crates/surefoot-browser/page/dist/NOTICE-axe-core",
    ROOT / "crates/surefoot/console/dist/NOTICE-preact",
]

# Rust's target: Node's platform and architecture, and the wheel's platform tag.
TARGETS = {
    "x86_64-unknown-linux-gnu": ("linux", "x64", "manylinux_{glibc}_x86_64"),
    "aarch64-unknown-linux-gnu": ("linux", "arm64", "manylinux_{glibc}_aarch64"),
    "x86_64-apple-darwin": ("darwin", "x64", "macosx_10_12_x86_64"),
    "aarch64-apple-darwin": ("darwin", "arm64", "macosx_11_0_arm64"),
    "x86_64-pc-windows-msvc": ("win32", "x64", "win_amd64"),
}


@dataclass(frozen=True)
class Binary:
    path: Path
    system: str
    processor: str
    tag: str

    @property
    def name(self) -> str:
        return "surefoot.exe" if self.system == "win32" else "surefoot"


@dataclass(frozen=True)
class Crate:
    version: str
    description: str
    license: str


def binary(argument: str) -> Binary:
    target, _, file = argument.partition("=")
    if target not in TARGETS:
        raise argparse.ArgumentTypeError(f"{target} is none of {', '.join(TARGETS)}")
    path = Path(file)
    if not path.is_file():
        raise argparse.ArgumentTypeError(f"there is no file {file!r}; build it with cargo build --release")
    system, processor, tag = TARGETS[target]
    # pip must refuse the wheel where the C library is older than the newest symbol that the binary asks for.
    minor = max(map(int, re.findall(rb"\0GLIBC_2\.(\d+)", path.read_bytes())), default=17)
    return Binary(path, system, processor, tag.format(glibc=f"2_{max(minor, 17)}"))


def crate() -> Crate:
    listing = subprocess.check_output(["cargo", "metadata", "--no-deps", "--format-version=1"], cwd=ROOT)
    ours = next(package for package in json.loads(listing)["packages"] if package["name"] == "surefoot")
    return Crate(ours["version"], ours["description"], ours["license"])


def pack_npm(ours: Crate, binaries: list[Binary], out: Path) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(shutil.copytree(ROOT / "packaging/npm", Path(scratch) / "package"))
        manifest = json.loads((package / "package.json").read_bytes())
        manifest |= vars(ours) | {"os": sorted({each.system for each in binaries})}
        (package / "package.json").write_text(json.dumps(manifest, indent=2))
        for file in [ROOT / "README.md", *LICENCES]:
            shutil.copy(file, package)
        for each in binaries:
            copy = package / "bin" / f"{each.system}-{each.processor}" / each.name
            copy.parent.mkdir(parents=True)
            shutil.copyfile(each.path, copy).chmod(0o755)
        npm = shutil.which("npm") or "npm"
        name = subprocess.check_output([npm, "pack", "--silent", "--pack-destination", out], cwd=package, text=True)
    return out / name.strip()


def pack_wheel(ours: Crate, program: Binary, out: Path) -> Path:
    stem, tag = f"surefoot-{ours.version}", f"py3-none-{program.tag}"
    headers = [
        "Metadata-Version: 2.4",
        "Name: surefoot",
        f"Version: {ours.version}",
        f"Summary: {ours.description}",
        f"License-Expression: {ours.license}",
        *(f"License-File: {file.name}" for file in LICENCES),
        "Requires-Python: >=3.10",
        "Description-Content-Type: text/markdown",
    ]
    wheel_headers = f"Wheel-Version: 1.0\nGenerator: surefoot\nRoot-Is-Purelib: false\nTag: {tag}\n"
    package = ROOT / "crates/surefoot-host/python"
    sources = [file for file in sorted(package.iterdir()) if file.suffix in (".py", ".typed")]
    script = f"{stem}.data/scripts/{program.name}"
    files = {
        **{f"surefoot/{file.name}": file.read_bytes() for file in sources},
        script: program.path.read_bytes(),
        **{f"{stem}.dist-info/licenses/{file.name}": file.read_bytes() for file in LICENCES},
        f"{stem}.dist-info/METADATA": "\n".join([*headers, "", ""]).encode() + (ROOT / "README.md").read_bytes(),
        f"{stem}.dist-info/WHEEL": wheel_headers.encode(),
    }
    record = [f"{name},sha256={digest(content)},{len(content)}\n" for name, content in files.items()]
    files[f"{stem}.dist-info/RECORD"] = "".join([*record, f"{stem}.dist-info/RECORD,,\n"]).encode()
    path = out / f"{stem}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, so that the mode below counts.
            entry.external_attr = (0o100755 if name == script else 0o100644) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return path


def digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "target/packages", help="default: target/packages")
    parser.add_argument("binaries", nargs="+", type=binary, metavar="TARGET=FILE")
    arguments = parser.parse_args()
    out = arguments.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    ours = crate()
    print(pack_npm(ours, arguments.binaries, out))
    for each in arguments.binaries:
        print(pack_wheel(ours, each, out))


if __name__ == "__main__":
    main()
